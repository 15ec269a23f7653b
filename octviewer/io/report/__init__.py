"""Pages for a patient's chart. Importing these modules loads matplotlib."""
