"""What more than one adapter needs. No adapter may import another, so it lives here."""

from parlant_core.adapter_kit.downloads import FileUnavailable, RemoteFile, download_all
from parlant_core.adapter_kit.values import is_loopback, reveal, split_values
from parlant_core.adapter_kit.wording import is_command, quoted, transcript, without_files

__all__ = [
    "FileUnavailable",
    "RemoteFile",
    "download_all",
    "is_command",
    "is_loopback",
    "quoted",
    "reveal",
    "split_values",
    "transcript",
    "without_files",
]
