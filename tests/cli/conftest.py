import pytest

INPUT_FILES = {
    "towns.csv": "name,x,y\nOslo,0,0\n=Bergen,1,0\nTromsø,2,0\n$Bodø$,3,0\n",
    "tolls.csv": ",Oslo,=Bergen,Tromsø,$Bodø$\nOslo,0,9,1,1\n=Bergen,9,0,1,1\nTromsø,1,1,0,9\n$Bodø$,1,1,9,0\n",
    "jobs.csv": "job,cut,weld\nA,1,9\nB,2,1\n",
    "two.dat": "2\n0 1\n2 0\n0 3\n4 0\n",
    "ring.txt": "".join(f"{k % 5} {k // 5}\n" for k in range(10)),
    "cloud.txt": "".join(f"{k * k % 101} {k**3 % 103}\n" for k in range(40)),
}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Change to a temporary directory that holds `INPUT_FILES`."""
    monkeypatch.chdir(tmp_path)
    for name, text in INPUT_FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path
