import pytest

MANIFEST = "run: x\nmatrix: {from: samples.csv}"


@pytest.mark.parametrize(
    "table",
    [
        "id\tsite\n007\tZürich\n1.10\ta, b\n".encode("utf-16"),
        'id,site\r\n007,Zürich\r\n1.10,"a, b"'.encode("utf-8-sig"),
        "sep=;\r\nid;site;;\r\n007;Zürich;;\r\n;;;\r\n1.10;a, b;;\r\n".encode("cp1252"),
        '\n"id" , "site"\r007 , Zürich \r\r"1.10" , "a, b" \r'.encode(),
        ";id;site\n;007;Zürich\n;1.10;a, b\n".encode(),
    ],
)
def test_as_spreadsheets_save_them(project, table):
    jobs = project.write({"samples.csv": table}).jobs(MANIFEST)
    assert [job.point for job in jobs.values()] == [{"id": "007", "site": "Zürich"}, {"id": "1.10", "site": "a, b"}]


@pytest.mark.parametrize(
    ("table", "line", "words"),
    [
        ("id,site\n", 1, "no rows"),
        ("My samples\nid,site\nA,x\n", 2, "titles"),
        ("My samples\nid;site\nA;x\n", 2, "titles"),
        ("My samples\nid\tsite\nA\tx\n", 2, "titles"),
        ("id,site\nA\n", 2, "1 cells"),
        ("id,mass\n-,(kg)\nA,1\n", 2, "units"),
        ("id,site\nA,x\ty\n", 2, "control character"),
        ("id,id\nA,x\n", 1, "Two columns"),
        ("A,1\nB,2\n", 1, "column's name"),
        ("id,site\nA,x\nid,site\n", 3, "repeats the header"),
        ("id,site\nA,x\n#B,y\n", 3, "no comments"),
        ("id,site\nA,x\nTotal,\n", 3, "total"),
        ('id,site\nA,"x\nB,y\n', 2, "quotes"),
        ('id,site\nA,"x\ny"\n', 2, "line break"),
        ("id,site\nA,#N/A\n", 2, "spreadsheet error"),
        (b"PK\x03\x04", 1, "workbook"),
    ],
)
def test_doubt_is_a_fault(project, table, line, words):
    (fault,) = project.write({"samples.csv": table}).faults(MANIFEST)
    assert fault.startswith(f"samples.csv:{line}:")
    assert words in fault
