"""What the user should be told about the open scan's case."""

from pathlib import Path

from octviewer.state.document import Document

ADJUDICATED = "Adjudicated"


def on_opening(document: Document) -> str | None:
    store = document.store
    if not document.blind and store.grader != ADJUDICATED and store.other_graders:
        return f"This scan also has corrections by {', '.join(store.other_graders)}. The Graders menu shows them."
    if not document.opened.one_of_several and store.has_other_versions():
        return (
            "This file has changed since it was labelled, or was read with other axes, so those labels are not shown. "
            f"They are kept in {store.beside.parent}"
        )
    return None


def on_saving(document: Document, path: Path) -> list[str]:
    store = document.store
    elsewhere = f"The scan's folder cannot be written to, so your work is saved in {path.parent}"
    contested = (
        "Another window is correcting this scan too. Both versions are kept; "
        "Graders > Change grader switches between them."
    )
    return [elsewhere] * (path.parent == store.private) + [contested] * store.contested
