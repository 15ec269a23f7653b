"""The list of scans, shown when several are open."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QListWidget

from octviewer.gui.widgets import column, label
from octviewer.state.session import OPENING, Session


class Worklist(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setObjectName("panel")
        self.setFixedWidth(204)
        self.list = QListWidget()
        self.list.setObjectName("worklist")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setUniformItemSizes(True)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemClicked.connect(lambda item: self._open(self.list.row(item)))
        layout = column(label("SCANS", "heading"), self.list)
        layout.setContentsMargins(10, 4, 8, 8)
        self.setLayout(layout)
        self._wanted = 0
        self.hide()
        session.listed.connect(self._fill)
        session.opened.connect(self._follow_open_scan)
        session.jobs.changed.connect(self._mark_open_scan)

    def step(self, by: int) -> None:
        """Counts from the scan that was last asked for, so that one which cannot be read is no dead end."""
        if 0 <= self._wanted + by < len(self._session.worklist):
            self._open(self._wanted + by)

    def _open(self, index: int) -> None:
        self._wanted = index
        self._session.open([self._session.worklist[index]])

    def _fill(self) -> None:
        self.list.clear()
        self.list.addItems([path.name for path in self._session.worklist])
        self.setVisible(self.list.count() > 1)
        self._follow_open_scan()

    def _follow_open_scan(self) -> None:
        self._wanted = max(self._open_index(), 0)
        self._mark_open_scan()

    def _open_index(self) -> int:
        document, paths = self._session.document, self._session.worklist
        return paths.index(document.store.scan_path) if document and document.store.scan_path in paths else -1

    def _mark_open_scan(self) -> None:
        self.list.setCurrentRow(self._wanted if OPENING in self._session.jobs.running else self._open_index())
