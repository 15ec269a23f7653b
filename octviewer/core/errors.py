"""Errors whose message is written for the user: what happened, and what to do."""


class OctviewerError(Exception):
    """The window and the command line show these as they are, without a traceback."""


class ReadError(OctviewerError):
    """A scan could not be read."""


class SeveralSeries(ReadError):
    """A file holds several scans. It is the cause of the `ReadError`, so that the window can offer the choice."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(f"It holds several arrays. Choose one with --series: {', '.join(names)}.")
        self.names = names


class CaseError(OctviewerError):
    """A scan's labels could not be loaded or saved."""


class ExportError(OctviewerError):
    """An export was refused or failed."""


class ModelError(OctviewerError):
    """A model could not be loaded, trained or run."""


class NotApplicable(OctviewerError):
    """A model cannot judge this scan, and gives no number for it."""
