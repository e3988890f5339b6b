import bz2
import gzip
import io
import lzma
import os
import pickle

import pytest

from support.reading import pairs, read, said, write
from textgauge.core.errors import InputError
from textgauge.formats import source
from textgauge.formats.source import Source, count_bytes, rereadable

TABLE = "编号,参考,预测\r\n001,正面,正面\r\n002,负面,正面\r\n"
PAIRS = [("正面", "正面"), ("负面", "正面")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_usual_encoding_reads_alike_and_is_named(encoding, pack):
    examples = read("classification", write("a.csv", pack(TABLE.encode(encoding))))
    assert pairs(examples) == PAIRS
    assert ("was read as" in said(examples)) == (not encoding.startswith("utf-8"))


def test_the_encoding_can_be_named():
    write("a.txt", "違約\n".encode("big5"))
    assert pairs(read("generation", "a.txt", "a.txt", encoding="big5")) == [(["違約"], "違約")]
    with pytest.raises(InputError, match="line 1: this is not utf-8"):
        read("generation", "a.txt", "a.txt", encoding="utf-8")
    with pytest.raises(InputError, match="no encoding 'hex'"):
        read("generation", "a.txt", "a.txt", encoding="hex")


@pytest.mark.parametrize("inside", ["\r", "\x85", "\u2028", "\x0c"])
def test_only_line_feeds_end_a_line(inside):
    lines = Source(write("a.txt", f"\ufeffred{inside}boat\r\n\nsoup")).lines()
    assert lines.to_list() == [f"red{inside}boat", "", "soup"]


def test_text_that_starts_like_a_compressed_stream_is_text():
    assert Source(write("a.txt", "x^2 + 1\n")).lines().to_list() == ["x^2 + 1"]


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
@pytest.mark.parametrize("size", [64, 101, 1000])
def test_pieces_are_whole_numbered_lines_even_when_the_start_is_ascii(encoding, size):
    text = "plain line\n" * 30 + "甲方逾期未还款，构成违约\n" * 30
    pieces = list(Source(write("a.txt", text.encode(encoding))).pieces(size))
    assert b"".join(piece.data for piece in pieces).decode() == text
    assert all(piece.data.endswith(b"\n") for piece in pieces)
    assert pieces[-1].first_line + pieces[-1].data.count(b"\n") == 61


def test_standard_input_can_serve_twice(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TABLE.encode())))
    held = rereadable("-")
    assert pairs(read("classification", held)) == pairs(read("classification", held)) == PAIRS


@pytest.mark.skipif(os.name == "nt", reason="Windows has no /dev/fd")
def test_a_pipe_is_read():
    out, into = os.pipe()
    os.write(into, TABLE.encode())
    os.close(into)
    assert pairs(read("classification", f"/dev/fd/{out}")) == PAIRS
    os.close(out)


def test_a_missing_file_suggests_its_neighbour():
    write("gold.csv", TABLE)
    with pytest.raises(InputError, match=r"no such file\. Did you mean 'gold\.csv'"):
        read("classification", "glod.csv")


def test_damaged_gzip_is_refused():
    with pytest.raises(InputError, match="cut short"):
        read("classification", write("a.csv.gz", gzip.compress(TABLE.encode())[:-12]))


def test_limits_of_line_length_and_unpacked_size(monkeypatch):
    monkeypatch.setattr(source, "LONGEST_LINE", 100)
    monkeypatch.setattr(source, "ALWAYS_UNPACKED", 1000)
    with pytest.raises(InputError, match="line 31: the line is longer"):
        Source(write("a.txt", "short line\n" * 30 + "a" * 101 + "\n")).lines()
    with pytest.raises(InputError, match="unpacks to more"):
        Source(write("a.gz", gzip.compress(b"a\n" * 10**6))).lines()


def test_one_broken_character_is_named_rather_than_every_line_garbled():
    line = "甲方逾期未还款，构成违约\n".encode()
    with pytest.raises(InputError, match="line 4: this is not utf-8"):
        Source(write("a.txt", line * 3 + line[:2] + b"\n")).lines()
    with pytest.raises(InputError, match="line 4: this is not utf-8"):
        list(Source("a.txt").pieces(50))


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress, pickle.dumps])
def test_other_packings_are_named(pack):
    with pytest.raises(InputError, match=r"this is a \w+ file"):
        Source(write("a.txt", pack(b"text")))


@pytest.mark.parametrize("sought", [b'"', b'":', b'": n'])
def test_bytes_are_counted_across_the_runs(sought):
    data = b'{"a": null}' * 60_000
    assert count_bytes(data, sought) == data.count(sought)
