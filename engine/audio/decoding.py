"""Decoding WAV, OGG, MP3 and FLAC files with miniaudio."""

from __future__ import annotations

from contextlib import suppress

import miniaudio
import numpy as np
from miniaudio import ffi, lib

from engine.geometry.arrays import Floats

_BLOCK = 2**18  # Frames.


class Decoder:
    """Reads a sound file's bytes as frames, in order. Each playing of a streamed sound has one.

    Channels beyond the front two are added to both. Raises `ValueError`.
    """

    def __init__(self, data: bytes) -> None:
        self._data = data  # miniaudio reads from it, and makes no copy.
        config = lib.ma_decoder_config_init(lib.ma_format_f32, 0, 0)
        native = ffi.new("ma_decoder *")
        if lib.ma_decoder_init_memory(data, len(data), ffi.addressof(config), native):
            if b"OpusHead" in data[:64]:
                raise ValueError("it is Opus; save it as Ogg Vorbis")
            raise ValueError("it is damaged, or is not WAV, Ogg Vorbis, MP3 or FLAC")
        self._native = ffi.gc(native, lib.ma_decoder_uninit)
        if native.outputChannels > 2 and b"vorbis" in data[:64]:  # miniaudio makes noise of these.
            raise ValueError("it is Ogg Vorbis in surround; save it in stereo")
        self.rate: int = native.outputSampleRate

    def read(self, count: int) -> Floats:
        """The next (count, channels) samples, from -1 to 1; fewer at the end."""
        channels = self._native.outputChannels
        samples, got = np.empty((count, channels), np.float32), ffi.new("ma_uint64 *")
        lib.ma_decoder_read_pcm_frames(self._native, ffi.from_buffer(samples), count, got)
        samples = np.nan_to_num(samples[: got[0]], copy=False)
        if channels > 2:
            samples = samples[:, :2] + samples[:, 2:].sum(axis=1, keepdims=True) * 0.5**0.5
        return samples.clip(-1, 1, out=samples)

    def seek(self, frame: int) -> None:
        lib.ma_decoder_seek_to_pcm_frame(self._native, frame)

    def count_frames(self) -> int:
        """From the file's header where that says, and else by decoding it all."""
        readers = "vorbis_get_info", "flac_get_info", "wav_get_info", "mp3_get_info"
        for reader in readers:
            with suppress(miniaudio.MiniaudioError):
                if frames := getattr(miniaudio, reader)(self._data).num_frames:
                    return int(frames)
                break
        self.seek(0)
        return sum(iter(lambda: len(self.read(_BLOCK)), 0))
