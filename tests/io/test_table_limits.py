"""Tables that unpack past the limit, and mutated files of the formats whose parsers are ours."""

import gzip
import subprocess
import sys
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fewparts import InputError
from fewparts.io import read_data, read_sample_table

UNDER_A_CAP = """
import resource, sys
from fewparts import InputError
from fewparts.io import read_samples
import pandas, pyarrow.parquet
resource.setrlimit(resource.RLIMIT_DATA, (2**30, resource.RLIM_INFINITY))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        read_samples(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not hold the cap")
def test_what_unpacks_past_the_limit_is_refused(tmp_path):
    (tmp_path / "zeros.csv.gz").write_bytes(gzip.compress(b"0" * 2**22) * 300)

    book = openpyxl.Workbook()
    book.active["A1"] = "label"
    book.save(tmp_path / "declared.xlsx")
    with zipfile.ZipFile(tmp_path / "declared.xlsx", "a") as archive:
        archive.writestr("xl/sharedStrings2.xml", "")
        archive.filelist[-1].file_size = 2**31 - 1
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "corner.xlsx")

    repeated = pa.DictionaryArray.from_arrays(np.zeros(10**5, np.int8), ["x" * 10**5])
    pq.write_table(pa.table({"label": repeated}), tmp_path / "texts.parquet", store_schema=False)
    nulls = pa.table({"a": pa.nulls(2**24)})
    with pq.ParquetWriter(tmp_path / "nulls.parquet", nulls.schema) as writer:
        for _ in range(9):
            writer.write_table(nulls)

    files = sorted(tmp_path.iterdir())
    command = [sys.executable, "-c", UNDER_A_CAP, *files]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    refused = [line.partition(": ")[0] for line in done.stdout.splitlines() if "unpacks to" in line]
    assert refused == list(map(str, files)), done.stdout


NAMES = "0,1.\nmolecule: a,b.\nshape: p,q,r.\nf1: continuous.\nf2: continuous.\n"
DATA = "a,p,1,2,1.\na,q,3,?,1.\nb,r,5,6,0.\n"
ORIGINALS = {
    "t.csv": 'Pets\nid,a,b,label\n,mm,kg,\n"x, y",1.5,-2,cat\nv,3,NA,dog\nTotal,4.5,-2,\n',
    "t.txt": "# bag a b label\np 1,5 2 1\np 3 4 1\nq 5 6e3 0\n",
    "t.arff": "@relation r\n@attribute id {a,b}\n@attribute bag relational\n@attribute f numeric\n"
    "@attribute g numeric\n@end bag\n@attribute class {0,1}\n@data\na,\"1,2\\n3,?\",1\nb,'5,6',0\n",
    "t.data": DATA,
    "t.names": NAMES,
    "t.svm": "1 qid:1 1:0.5 3:2 # note\n1 qid:1 2:1\n-1 qid:2 1:4e1\n",
}
PIECES = [
    *(bytes([byte]) for byte in b"\"',;:\t \n\r#%{}@|.\\?-0\0\xff"),
    *(b"1e999", b"9" * 400, b"nan", b"label", b"Total", "²−٣\x85\u2028".encode(), b"\xef\xbb\xbf"),
    b'"' + b"x" * 140_000 + b'"',
]


def mutated(data, random):
    for _ in range(random.integers(1, 4)):
        start = random.integers(len(data) + 1)
        stop = start + random.choice([0, 0, 1, 1, 5, 30, len(data)])
        piece = random.choice([b"", data[start:stop] * 2, None, None, None])
        piece = PIECES[random.integers(len(PIECES))] if piece is None else piece
        data = data[:start] + piece + data[stop:]
    return data


@pytest.mark.parametrize("name", ORIGINALS)
def test_a_mutated_file_is_read_or_refused(tmp_path, name):
    (tmp_path / "t.names").write_text(NAMES)
    (tmp_path / "t.data").write_text(DATA)
    path, random = tmp_path / name, np.random.default_rng(0)
    path.write_text(ORIGINALS[name])
    like = read_data(path).layout
    for trial in range(60):
        path.write_bytes(mutated(ORIGINALS[name].encode(), random))
        with suppress(InputError):
            found = read_data(path, like=like, labels="optional") if trial % 2 else read_data(path)
            assert len(found.X) == len(found.ids) > 0
        if name in ("t.csv", "t.txt"):
            with suppress(InputError):
                read_sample_table(path, ["v", "p"]).numbers(2)
