package hpdl

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// declaration matches <?xml version="1.0" encoding="..."?>; its group is the encoding's label.
var declaration = regexp.MustCompile(`^<\?xml\s+version\s*=\s*["']1\.[01]["']` +
	`(?:\s+encoding\s*=\s*["']([^"'<>]*)["'])?(?:\s+standalone\s*=\s*["'](?:yes|no)["'])?\s*\?>`)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode turns a document into UTF-8 with "\n" for every line end. A byte-order mark decides the
// encoding, else the declaration, else it is UTF-8. On an error it still returns what it could decode.
func decode(file string, src []byte) (string, error) {
	start := Pos{File: file, Line: 1, Column: 1}
	encoding, decoder := "utf-8", transform.Transformer(transform.Nop)
	if bytes.HasPrefix(src, []byte{0xFF, 0xFE}) || bytes.HasPrefix(src, []byte{0xFE, 0xFF}) {
		encoding = "utf-16"
	} else if m := declaration.FindSubmatch(src); m != nil && m[1] != nil {
		declared, name := charset.Lookup(string(m[1]))
		if declared == nil {
			return string(src), Errorf(E0701, start, "the declared encoding %s is unknown; save the file as UTF-8 and declare that", quote(string(m[1])))
		}
		// A declaration that could be read byte by byte is not in UTF-16, whatever it says; Oozie runs such files.
		if !strings.HasPrefix(name, "utf-") {
			encoding, decoder = name, declared.NewDecoder()
		}
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(decoder), src)
	if err != nil {
		return string(src), Errorf(E0701, start, "the file is not valid %s: %v", strings.ToUpper(encoding), err)
	}
	text := string(decoded)
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	return text, checkCharacters(start, text, encoding)
}

func checkCharacters(start Pos, text, encoding string) error {
	// Decoders put U+FFFD for what they cannot read.
	if encoding != "utf-8" {
		if before, _, found := strings.Cut(text, "\uFFFD"); found {
			return Errorf(E0701, start.after(before), "these bytes are not valid %s; save the file as UTF-8 and declare that", strings.ToUpper(encoding))
		}
	}
	i := indexNotXML(text)
	if i < 0 {
		return nil
	}
	at := start.after(text[:i])
	switch r, _ := utf8.DecodeRuneInString(text[i:]); r {
	case utf8.RuneError:
		return Errorf(E0701, at, `the byte 0x%02X is not valid UTF-8; save the file as UTF-8, or declare its encoding on the first line, as in <?xml version="1.0" encoding="ISO-8859-1"?>`, text[i])
	case 0:
		return Errorf(E0701, at, "the file holds a zero byte, so it is binary, or UTF-16 with no byte-order mark; save it as UTF-8")
	default:
		return Errorf(E0701, at, "XML does not allow the character %U; remove it", r)
	}
}

// ToUTF8 returns a document's text, with its declaration, if it has one, changed to match.
func ToUTF8(src []byte) (string, error) {
	text, err := decode("", src)
	if m := declaration.FindStringSubmatchIndex(text); m != nil && m[2] >= 0 {
		text = text[:m[2]] + "UTF-8" + text[m[3]:]
	}
	return text, err
}
