"""What is past a limit is refused by a server that has little memory to spare, and it lives on."""

import hashlib
import io
import json
import resource
import zipfile

import onnx
import openpyxl
import pytest
import xlwt

from tests.bundles import altered, deploy, rezipped
from tests.forks import Site, processor_seconds, status_of
from tests.plants import PLANT, T0, as_body, casts
from tuyere_models.core.times import HOUR, iso

UNIT = "/v1/units/bf1"
MODELS, SAMPLES = f"{UNIT}/models/silicon", f"{UNIT}/samples"
INFER = "/v2/models/bf1.silicon/infer"
SPARE_BYTES = 500 << 20


@pytest.fixture(scope="module")
def refuses(tmp_path_factory, other_silicon):
    with Site(tmp_path_factory.mktemp("capped"), PLANT).serving() as client:
        client.post(SAMPLES, json=as_body(casts(20))).raise_for_status()
        live, server = deploy(client, MODELS, other_silicon.bundle), client.server
        cap = 1024 * status_of(server, "VmData") + SPARE_BYTES
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (cap, cap))

        def check(path, content, status, said):
            before = processor_seconds(server)
            reply = client.post(path, content=content)
            assert (reply.status_code, said in reply.text) == (status, True), reply.text
            assert len(reply.content) < 1500 and processor_seconds(server) - before < 5
            answer = client.get(f"{UNIT}/silicon", params={"at": iso(T0 + 38 * HOUR)}).json()
            assert (answer["status"], answer["model"]["version"]) == ("ok", live)

        yield check


def listed(bundle, name, content):
    """The bundle with that file, and a manifest that vouches for it."""
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        manifest = json.loads(archive.read("manifest.json"))
    manifest["files"][name] = hashlib.sha256(content).hexdigest()
    changes = {name: content, "manifest.json": json.dumps(manifest)}
    return rezipped(bundle, changes, zipfile.ZIP_DEFLATED)


def with_zeros(content, name, megabytes):
    with (
        zipfile.ZipFile(
            packed := io.BytesIO(content), "a", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive,
        archive.open(name, "w") as file,
    ):
        for _ in range(megabytes):
            file.write(bytes(1 << 20))
    return packed.getvalue()


def graph(body):
    head = '<ir_version: 8, opset_import: ["": 17]> g (double[rows, columns] x) => (double[a, b] y)'
    return {"silicon": onnx.parser.parse_model(f"{head} {{ {body} }}").SerializeToString()}


@pytest.mark.parametrize("name", ["../up.onnx", "/root.onnx", "a/../../b", "..\\up", "C:b"])
def test_a_bundle_with_an_escaping_path(refuses, other_silicon, name):
    refuses(MODELS, listed(other_silicon.bundle, name, b""), 422, "not a plain file name")


def test_a_bundle_that_expands(refuses, other_silicon):
    bundle = other_silicon.bundle
    bomb = with_zeros(bundle, "zeros", 600)
    refuses(MODELS, bomb, 413, "256 MB")
    size = (600 << 20).to_bytes(4, "little")
    refuses(MODELS, bomb.replace(size, (600).to_bytes(4, "little")), 422, "not a whole zip")
    refuses(MODELS, listed(bundle, "cases.json", b"[" + b"[[]]," * 4_000_000), 413, "lists")
    refuses(MODELS, listed(bundle, "cases.json", b"[" + b"0," * 13_000_000), 413, "values")
    refuses(MODELS, rezipped(bundle, dict.fromkeys(map(str, range(5000)), b"")), 413, "64 files")
    refuses(MODELS, bytes(65 << 20), 413, "larger than 64 MB")


def test_a_graph_that_expands(refuses, other_silicon):
    huge = """shape = Constant<value = int64[2] {100000, 100000}>()
              ones = ConstantOfShape<value = double[1] {1}>(shape)
              sum = ReduceSum(ones)  y = Add(x, sum)"""
    refuses(MODELS, altered(other_silicon.bundle, graph(huge)), 422, "does not run")


def test_a_graph_with_external_data(refuses, other_silicon, tmp_path_factory):
    [folder] = tmp_path_factory.getbasetemp().glob("capped0")  # where the server would find it
    model = onnx.load_from_string(other_silicon.fitted.graphs["silicon"])
    onnx.save(model, folder / "g.onnx", save_as_external_data=True, location="w", size_threshold=0)
    content = altered(other_silicon.bundle, {"silicon": (folder / "g.onnx").read_bytes()})
    refuses(MODELS, content, 422, "does not run")
    refuses(MODELS, listed(content, "w", (folder / "w").read_bytes()), 422, "does not run")


@pytest.mark.parametrize("body", ["y = Transpose(x)", "y = MatMul(x, x)"])
def test_a_graph_of_the_wrong_shape(refuses, other_silicon, body):
    refuses(MODELS, altered(other_silicon.bundle, graph(body)), 422, "bundle")


BODIES = {
    "large": (SAMPLES, lambda: bytes(33 << 20), 413, "32 MB"),
    "large, in chunks": (SAMPLES, lambda: (bytes(1 << 20) for _ in range(40)), 413, "32 MB"),
    "deep": (SAMPLES, lambda: b'{"values":' + b"[" * 100_000, 422, "recursion limit"),
    "deeper": (f"{UNIT}/silicon", lambda: b"[" * (30 << 20), 413, "lists and objects"),
    "many lists": (SAMPLES, lambda: b"[" + b"[[[[[[[]]]]]]]," * 1_900_000, 413, "lists"),
    "many values": (SAMPLES, lambda: b"[" + b"0," * 15_000_000, 413, "2,000,000 values"),
    "many errors": (SAMPLES, lambda: b'{"time":[' + b"0," * 1_900_000 + b"0]}", 413, "200000"),
    "many keys": (SAMPLES, lambda: json.dumps(dict.fromkeys(range(500_000), 0)), 413, "names"),
    "no times": (SAMPLES, lambda: json.dumps({"time": [0] * 200_000, "values": {}}), 422, "time.0"),
    "NaN": (f"{UNIT}/silicon", lambda: b'{"window":{"values":{"a":[NaN]}}}', 422, "finite"),
    "1e999": (f"{UNIT}/silicon", lambda: b'{"window":{"values":{"a":[1e999]}}}', 422, "finite"),
    "a long line": (SAMPLES, lambda: b"time,si" + b"," * (30 << 20), 413, "a line of more"),
    "wide": (SAMPLES, lambda: (b"time,si" + b"," * 500_000 + b"\n") * 60, 413, "columns"),
    "tall": (SAMPLES, lambda: b"time,si" + b"\n" * (30 << 20), 413, "rows"),
    "large tensors": (INFER, lambda: bytes(9 << 20), 413, "8 MB"),
    "deep tensors": (INFER, lambda: b'{"inputs":[{"data":' + b"[" * 9000, 400, "recursion"),
}


@pytest.mark.parametrize("name", BODIES)
def test_a_body(refuses, name):
    path, content, status, said = BODIES[name]
    refuses(path, content(), status, said)


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def xlsx(rows, text="si"):
    """A workbook with those rows of XML, whose one shared text is number 0."""
    book = openpyxl.Workbook()
    book.active["A1"] = "si"
    parts = {
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst><si><t>{text}</t></si></sst>",
    }
    return rezipped(saved(book), parts, zipfile.ZIP_DEFLATED)


def test_a_spreadsheet_that_expands(refuses):
    one = '<row r="1"><c r="A1"><v>1</v></c></row>'
    refuses(SAMPLES, with_zeros(xlsx(one), "zeros", 300), 413, "unpacks to more than 256 MB")
    far = one + '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    refuses(SAMPLES, xlsx(far), 413, "spans more than")
    unnumbered = "<row>" + "<c><v>1</v></c>" * 16_000 + '</row><row r="5000"><c><v>1</v></c></row>'
    refuses(SAMPLES, xlsx(unnumbered), 413, "cannot be opened in 400 MB")
    repeated = ("<row>" + '<c t="s"><v>0</v></c>' * 100 + "</row>") * 1000
    refuses(SAMPLES, xlsx(repeated, "x" * 32_000), 413, "cannot be opened in 400 MB")

    book = xlwt.Workbook()
    for number in range(20):
        sheet = book.add_sheet(str(number))
        sheet.write(0, 0, 1)
        sheet.write(65_535, 255, 1)
    refuses(SAMPLES, saved(book), 413, "cannot be opened in 400 MB")


def test_a_deeply_nested_spreadsheet(refuses):
    refuses(SAMPLES, xlsx("<row>" * 500_000 + "</row>" * 500_000), 422, "the file")
