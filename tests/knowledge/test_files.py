import gzip

import pytest

from intently_models.errors import ModelError
from intently_models.knowledge.facts import read_facts
from intently_models.knowledge.tables import MAX_BYTES

TSV = "Café X200\tis_a\trouter\nAir, Pro\tis_a\tlaptop\n"
TRIPLES = [("Air, Pro", "is_a", "laptop"), ("Café X200", "is_a", "router")]


def read(folder, content, name="catalogue.tsv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_facts(folder / name)


@pytest.mark.parametrize(
    "content",
    [
        TSV,
        TSV + TSV,
        "\ufeff" + TSV.replace("\n", "\r\n"),
        TSV.replace("\n", "\r").rstrip(),
        "# our products\n\n" + TSV.replace("\n", "\t\t\n\t\t\n").replace("\t", " \t "),
        'Café X200,is_a,router\n"Air, Pro",is_a,laptop\n',
        "sep=;\nSubject;Relation;Object\n" + TSV.replace("\t", ";"),
        'Our products,,,\n\nnote,tail,head,relation\nnew,router,Café X200,is_a\n,laptop,"Air, Pro",is_a\n',
    ],
)
def test_a_file_as_people_save_it(tmp_path, content):
    facts = read(tmp_path, content)
    assert facts.triples == TRIPLES
    assert facts.concepts == {"air , pro": ["laptop"], "café x200": ["router"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TSV + "\nlonely\tis_a\n", "line 4: the row has no object"),
        (TSV + "a\t\tb\n", "line 3: the row has no relation"),
        ("no separators here\n" + TSV, "line 1: the row has no relation"),
        ("a,b,c\nAir, Pro,is_a,laptop\n", "line 2: the row has 4 cells"),
        ('a,b,c\n"Air,is_a,laptop\nd,e,f\n', "line 2: .*quotation mark"),
        (b"a,b,c\n" + TSV.encode("cp1252"), "line 2: the file is not UTF-8"),
        ("subject,relation,object\n", "holds no triples"),
        ("", "holds no triples"),
    ],
)
def test_a_malformed_row_is_named_by_its_line(tmp_path, content, message):
    with pytest.raises(ModelError, match=f"catalogue.tsv.*{message}"):
        read(tmp_path, content)


def test_gzip_is_read_unless_it_is_cut_off_or_too_large(tmp_path):
    packed = gzip.compress(TSV.encode())
    assert read(tmp_path, packed, "a.tsv.gz").triples == TRIPLES
    with pytest.raises(ModelError, match="cannot be read"):
        read(tmp_path, packed[:-12], "a.tsv.gz")
    with pytest.raises(ModelError, match="limit"):
        read(tmp_path, gzip.compress(bytes(MAX_BYTES // 64)) * 65, "a.tsv.gz")


def test_a_folder_gives_names_and_concepts_of_their_own(tmp_path):
    with pytest.raises(ModelError, match=r"needs a triples\.tsv"):
        read_facts(tmp_path)
    (tmp_path / "triples.tsv").write_text("e1\trivals\te2\n")
    (tmp_path / "test.tsv").write_text("e2\trivals\te1\n")
    (tmp_path / "concepts.csv").write_text("e1,is_a,company\ne2,is_a,fruit\nred_hat,is_a,company\n")
    (tmp_path / "Names.tsv").write_text("entity\tname\ne1\tApple\ne1\tApple Inc\ne2\tapple\nred_hat\t\n")
    facts = read_facts(tmp_path)
    assert facts.concepts == {"apple": ["company", "fruit"], "apple inc": ["company"], "red hat": ["company"]}
    assert len(facts.triples) == 4
    assert ("e2", "rivals", "e1") not in facts.triples
    (tmp_path / "Names.tsv").write_text("e1\tApple\ne2 apple\n")
    with pytest.raises(ModelError, match="line 2: the row has no name"):
        read_facts(tmp_path)
