"""Small stand-ins for the files that the manual's examples name."""

import shutil

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from PIL import Image
from scipy.io import savemat
from sklearn.datasets import load_sample_image

from fewparts.io import write_array


def write_images(folder, random):
    people = random.uniform(50, 200, (3, 12, 10))
    for name, n_each in (("faces", 6), ("newcomers", 1)):
        for person, take in np.ndindex(3, n_each):
            (folder / name / f"p{person}").mkdir(parents=True, exist_ok=True)
            face = Image.fromarray((people[person] + random.normal(0, 9, (12, 10))).astype("u1"))
            face.save(folder / name / f"p{person}/{take}.png")
    face.save(folder / "visitor.png")
    photograph = load_sample_image("china.jpg")[:, :, 1]
    Image.fromarray(photograph[200:328, 100:228]).save(folder / "scan.tif")
    patches = photograph[200:400, :160].reshape(25, 8, 20, 8).swapaxes(1, 2).reshape(-1, 64)
    np.save(folder / "patches.npy", patches.astype(float))
    cube = photograph[200:220, 100:116, None] * np.linspace(1, 2, 6)
    savemat(folder / "cube.mat", {"radiance": cube})
    write_array(cube, folder / "scan.nii.gz")
    np.save(folder / "scene.npy", scene := load_sample_image("flower.jpg")[100:140, 200:250])
    np.save(
        folder / "fields.npy",
        fields := (1 + (scene[..., 0] > 150)) * (np.arange(2000).reshape(40, 50) % 23 == 0),
    )
    table = pd.DataFrame(np.argwhere(fields), columns=["row", "column"])
    table.assign(cover=fields[fields > 0]).to_csv(folder / "fields.csv", index=False)
    write_array(np.where(cube > np.quantile(cube, 0.9), np.nan, cube), folder / "sst.nc")
    write_array(cube, folder / "cube.zarr")


def write_tables(folder, random):
    grades, ids = np.arange(60) % 2, [f"s{i}" for i in range(60)]
    values = random.normal(size=(60, 12)).cumsum(axis=1) + 3 * np.outer(grades, np.arange(12) > 6)
    values = pd.DataFrame(values, pd.Index(ids, name="id")).add_prefix("w")
    values.assign(grade=grades, patient=np.arange(60) // 4).to_csv(folder / "spectra.csv")
    values[:5].to_csv(folder / "new-spectra.csv")
    places = values[["w0", "w11"]].set_axis(["longitude", "latitude"], axis=1)
    values.join(places).to_csv(folder / "sites.csv")
    with pd.ExcelWriter(folder / "study.xlsx") as book:
        values.to_excel(book, sheet_name="spectra")
        places.to_excel(book, sheet_name="sites")
    europe = values.join(places).assign(plabels="x", RotNS=0, RotEW=0, alabels=grades)
    europe.to_csv(folder / "novembre2008_pcs.tsv", sep="\t")
    places.to_csv(folder / "wolves.csv")
    calls = random.binomial(2, 0.4, (60, 300)).astype("i1")
    about = {"chromosome": ["1"] * 300, "allele_1": ["A"] * 300, "allele_2": ["G"] * 300}
    to_bed(folder / "wolves.bed", calls, about | {"iid": ids})
    to_bed(folder / "scats.bed", calls[:3, ::-1].copy(), about)


def write_bags(folder, random):
    bags, labels = random.normal(size=(12, 4, 5)), np.arange(12) % 2
    bags[:, 0] += 4 * labels[:, None]
    rows = pd.DataFrame(bags.reshape(-1, 5)).add_prefix("f").assign(molecule=np.arange(48) // 4)
    rows.assign(**{"class": labels.repeat(4)}).to_csv(folder / "molecules.csv", index=False)
    for name in ("slides", "new_slides"):
        (folder / name).mkdir()
        for i, bag in enumerate(bags):
            np.save(folder / name / f"s{i}.npy", bag)
    listing = pd.DataFrame({"slide_id": [f"s{i}" for i in range(12)], "label": labels})
    listing.to_csv(folder / "slides/labels.csv", index=False)
    cases = listing.assign(case_id=np.arange(12) % 10).rename(columns={"label": "grade"})
    cases.to_csv(folder / "clinical.csv", index=False)


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("files"), np.random.default_rng(0)
    for write in (write_images, write_tables, write_bags):
        write(folder, random)
    return folder


@pytest.fixture
def users_files(stand_ins, tmp_path, monkeypatch):
    shutil.copytree(stand_ins, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
