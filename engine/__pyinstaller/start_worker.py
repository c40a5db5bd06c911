"""Runs before a frozen program, which starts a copy of itself to read FBX and other formats."""

from engine.formats.worker import serve_if_worker

serve_if_worker()
