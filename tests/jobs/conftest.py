import numpy as np
import pandas as pd
import pytest
from PIL import Image


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def spectra():
    """Three classes of 16 named columns, from 15 patients."""
    random, y = np.random.default_rng(0), np.arange(45) % 3
    X = random.random((3, 16))[y] + 0.12 * random.normal(size=(45, 16))
    frame = pd.DataFrame(X, columns=[f"band{j}" for j in range(16)])
    frame.index = pd.Index([f"s{i}" for i in range(45)], name="id")
    return frame.assign(label=np.array(["low", "mid", "high"])[y], patient=np.arange(45) % 15)


@pytest.fixture
def bags():
    """Sixteen bags, of which every other has one instance that stands out."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(64, 4)), columns=list("abcd"))
    frame.iloc[::8] += 6
    names = np.arange(64) // 4
    return frame.assign(bag=[f"b{i}" for i in names], label=np.where(names % 2, "clear", "marked"))


@pytest.fixture
def faces(tmp_path):
    random = np.random.default_rng(0)
    for person, face in enumerate(random.uniform(30, 220, (3, 10, 8))):
        (folder := tmp_path / "faces" / f"p{person}").mkdir(parents=True)
        for shot in range(6):
            pixels = np.clip(face + 10 * random.normal(size=face.shape), 0, 255)
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{shot}.png")
    return "faces"
