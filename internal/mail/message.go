package mail

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime"
	netmail "net/mail"
	"strings"
	"unicode"

	gomail "github.com/wneessen/go-mail"
)

// ErrAddress is a sender or recipient that cannot be read.
var ErrAddress = errors.New("not an address")

// Message is one mail. Any of its text may come from a user: none of it can add a header or a recipient.
type Message struct {
	// To, CC and BCC hold one address each, with or without a name. One with no domain is an account on the relay.
	To      []string `json:"to"`
	CC      []string `json:"cc,omitempty"`
	BCC     []string `json:"bcc,omitempty"`
	Subject string   `json:"subject"`
	Body    string   `json:"body"`
	// ContentType is text/plain if empty. The body is always sent as UTF-8.
	ContentType string       `json:"contentType,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
}

// Attachment is a file in a Message.
type Attachment struct {
	Name    string `json:"name"`
	Content []byte `json:"content"`
}

func (m Message) compose(from *netmail.Address) (*gomail.Msg, error) {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	msg.FromMailAddress(from)
	for header, texts := range map[gomail.AddrHeader][]string{gomail.HeaderTo: m.To, gomail.HeaderCc: m.CC, gomail.HeaderBcc: m.BCC} {
		var addresses []*netmail.Address
		for _, text := range texts {
			address, err := parseAddress(text)
			if err != nil {
				return nil, err
			}
			addresses = append(addresses, address)
		}
		if len(addresses) > 0 {
			msg.SetAddrHeaderFromMailAddress(header, addresses...)
		}
	}
	mediaType, _, err := mime.ParseMediaType(cmp.Or(m.ContentType, "text/plain"))
	if err != nil || !strings.Contains(mediaType, "/") {
		return nil, fmt.Errorf("%q is not a content type; write one such as text/html", m.ContentType)
	}
	msg.Subject(oneLine(m.Subject))
	// This keeps holiday replies from answering.
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	msg.SetBodyString(gomail.ContentType(mediaType), m.Body)
	for _, file := range m.Attachments {
		msg.AttachReadSeeker(oneLine(file.Name), bytes.NewReader(file.Content))
	}
	return msg, nil
}

// IsAddress reports whether the text may be a recipient.
func IsAddress(text string) bool {
	_, err := parseAddress(text)
	return err == nil
}

func parseAddress(text string) (*netmail.Address, error) {
	full := text
	if !strings.Contains(text, "@") {
		full += "@localhost"
	}
	address, err := netmail.ParseAddress(full)
	if err != nil || strings.ContainsFunc(address.Address, unicode.IsControl) {
		return nil, fmt.Errorf("%q is %w; write name@host, with commas between addresses", text, ErrAddress)
	}
	address.Name = oneLine(address.Name)
	return address, nil
}

// oneLine puts a space in place of each run of line breaks and other control characters.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
