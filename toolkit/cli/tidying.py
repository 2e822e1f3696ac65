"""The kind of command that puts models in the temporary folder."""

import signal
import threading
from contextlib import ExitStack
from typing import Any

from typer.core import TyperCommand


class TidyCommand(TyperCommand):
    """Its temporary files go when it ends or is told to end. After SIGKILL, at the next run."""

    def invoke(self, ctx: Any) -> Any:
        from toolkit_export.base.files import all_temporary_files_in_scratch

        with ExitStack() as undo, all_temporary_files_in_scratch():
            if threading.current_thread() is threading.main_thread():
                before = signal.signal(signal.SIGTERM, signal.default_int_handler)
                undo.callback(signal.signal, signal.SIGTERM, before)
            return super().invoke(ctx)
