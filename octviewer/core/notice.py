RESEARCH_USE = "For research use only. Not a medical device."
