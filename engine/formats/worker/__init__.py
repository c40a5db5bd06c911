"""The process in which native readers run, so that their crashes and leaks do no harm."""

from engine.formats.worker.process import run, stop
from engine.formats.worker.serving import serve_if_worker

__all__ = ["run", "serve_if_worker", "stop"]
