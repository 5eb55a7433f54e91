"""Text from bytes whose encoding nobody wrote down."""

import codecs
import re
from itertools import pairwise

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE_BYTES = 32_768

# What desktop programs write in other scripts. Offered every codec, a detector finds exotic ones in short files.
_OTHER_SCRIPTS = [
    *("cp1251", "cp1253", "cp949", "gb18030", "cp932", "euc_jp", "cp950"),
    *("koi8_r", "cp866", "cp1255", "cp1256", "cp874"),
]

# Code pages of the Latin script read each other's bytes as other, equally valid letters, and detectors mix them up.
# The right one spells words in one language's alphabet. Earlier entries win ties.
_WESTERN = ("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü", "áàâãçéêíóôõú", "àèéìíòóùúïüç", "åäöæøéüšž", "áðéíóúýþæö")
_ALPHABETS = {
    "cp1252": _WESTERN,
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýžäĺľôŕ", "áéíóöőúüű", "ăâîşţ", "čćđšž"),
    "cp1254": ("çğıöşüâîİ",),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
    "mac_roman": _WESTERN,
    "cp850": _WESTERN,
}
_PUNCTUATION = "\xa0‘’“”„–—…«»•·¿¡°ºª€£¥§©®™±×÷µ²³½¼¾´"
_HIGH = re.compile(r"[^\x00-\x7f]")
_MISREAD = re.compile(
    r"[^\W\d_][^\x00-\x7f\w\xa0’‘´–—…·](?=[^\W\d_])"  # a symbol inside a word
    r"|[a-z][²³¹º¼½¾ªµ](?=[a-z])|(?<!\w)[²³¹¼½¾](?=[a-z]{2})"
    r"|[a-z][À-ÖØ-ÞŠŽŒŸ]"  # a capital after a small letter
    r"|[^\x00-\x7f\xa0’“”«»…–—]{4}"  # another script, read as accents
    r"|[\x80-\x9f\ufffd]"
)
# A vowel or tone mark with no consonant under it, or a rare sign.
_ODD_THAI = re.compile("(?<![ก-ฮ\u0e31-\u0e3a\u0e47-\u0e4e])[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]|[฿๐-๛]")
_STRAY = re.compile("[\udc80-\udcff]")


def decode(data: bytes) -> str:
    """Text from bytes in any usual encoding. Line ends are left as they are."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    # Before UTF-8, which would accept most unmarked UTF-16.
    if wide := _unmarked_wide(data[:_SAMPLE_BYTES]):
        return data.decode(wide, errors="replace")
    while data.startswith(codecs.BOM_UTF8):
        data = data[len(codecs.BOM_UTF8) :]
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        pass
    sample = _lines_beyond_ascii(data)
    as_utf8 = sample.decode("utf-8", errors="surrogateescape")
    strays = len(_STRAY.findall(as_utf8))
    if len(_HIGH.findall(as_utf8)) >= 2 * strays:
        # UTF-8 with a few lines pasted in from a Windows program.
        return _STRAY.sub(_as_windows_1252, data.decode("utf-8", errors="surrogateescape"))
    return data.decode(_code_page(sample), errors="replace")


def _as_windows_1252(stray: re.Match[str]) -> str:
    return stray[0].encode("utf-8", errors="surrogateescape").decode("cp1252", errors="replace")


def _unmarked_wide(sample: bytes) -> str | None:
    """UTF-16 or UTF-32, if one reads as text with the spaces and line ends that any script has."""
    if b"\0" not in sample:
        return None
    shares = {}
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        try:
            text = codecs.getincrementaldecoder(encoding)().decode(sample)
        except UnicodeDecodeError:
            continue
        if text and text.count("\0") <= len(text) // 100:
            plain = len(re.findall(r"[\t\n\r -~]", text))
            # One NUL in 8-bit text also makes one plain character.
            shares[encoding] = plain / len(text) if plain > 1 or len(text) == 1 else 0
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best and shares[best] >= 0.04 else None


def _lines_beyond_ascii(data: bytes) -> bytes:
    """The lines that tell encodings apart, however few and far down they are."""
    found = bytearray()
    high, end = re.compile(rb"[\x80-\xff][^\r\n]{0,2000}"), 0
    while len(found) < _SAMPLE_BYTES and (match := high.search(data, end)):
        found += data[max(end, match.start() - 40) : match.end()] + b"\n"
        end = match.end()
    return bytes(found)


def _code_page(sample: bytes) -> str:
    faults = {encoding: _faults(sample, encoding) for encoding in _ALPHABETS}
    # English text quotes names from many languages, so Windows-1252 gets the benefit of the doubt.
    western = sample.decode("cp1252", errors="replace")
    high = len(_HIGH.findall(western))
    if not _MISREAD.search(western) and (high < 8 or high < 0.03 * len(western)):
        return "cp1252"
    latin = min(faults, key=faults.__getitem__)
    in_runs = sum(map(len, re.findall(rb"(?:[\x80-\xff][@-~]?){3,}", sample)))
    if faults[latin] <= 0.1 * high or in_runs < 0.6 * high:
        return latin if faults[latin] <= faults["cp1252"] / 2 else "cp1252"

    from charset_normalizer import from_bytes

    # Without the English around them, which would drown a few words of another script.
    words = b" ".join(re.findall(rb"[\x80-\xff][\x80-\xff0-~]*", sample))
    matches = from_bytes(words, cp_isolation=_OTHER_SCRIPTS, threshold=0.3, preemptive_behaviour=False)
    ranked = [
        (match.coherence < 0.3, round(match.chaos - match.coherence, 1), _OTHER_SCRIPTS.index(match.encoding))
        for match in matches
        if match.encoding in _OTHER_SCRIPTS and _is_everyday(str(match), match.encoding)
    ]
    return _OTHER_SCRIPTS[min(ranked)[-1]] if ranked else latin


def _is_everyday(text: str, encoding: str) -> bool:
    """These code pages accept almost any bytes, but turn the wrong ones into characters that are seldom written."""
    letters = [char for char in text if char.isalpha() and not char.isascii()]
    match encoding:
        case "cp949":
            rare = sum(not b"\xb0" <= char.encode("euc_kr", errors="ignore") < b"\xc9" for char in letters)
        case "gb18030":
            rare = sum(not b"\xb0" <= char.encode("gb2312", errors="ignore") < b"\xd8" for char in letters)
        case "cp932" | "euc_jp":
            rare = sum(not b"\xa1" <= char.encode("euc_jp", errors="ignore") < b"\xd0" for char in letters)
        case "cp874":
            rare = 3 * len(_ODD_THAI.findall(text))
        case _:
            rare = 3 * sum(a.islower() and b.isupper() for a, b in pairwise(text))
    return rare <= 0.2 * len(letters)


def _faults(sample: bytes, encoding: str) -> int:
    text = sample.decode(encoding, errors="replace")
    letters = [char for char in _HIGH.findall(text) if char not in _PUNCTUATION]
    foreign = min(
        sum(char not in alphabet and char.lower() not in alphabet for char in letters)
        for alphabet in _ALPHABETS[encoding]
    )
    return foreign + 2 * len(_MISREAD.findall(text))
