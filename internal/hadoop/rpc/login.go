package rpc

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// Login is a way to tell a server who is calling: SimpleLogin or TokenLogin.
type Login interface {
	// open greets the server and logs in. It returns the UserInformationProto for the connection
	// context, or nil if the login itself names the user.
	open(stream io.ReadWriter, client clientID) (Message, error)
}

// A greeting opens a connection: the magic, the protocol's version, a service class, and the login protocol.
const (
	simpleGreeting = "hrpc\x09\x00\x00"
	saslGreeting   = "hrpc\x09\x00\xdf"
)

// SimpleLogin claims to be the named user, which a cluster without Kerberos believes.
type SimpleLogin string

func (user SimpleLogin) open(stream io.ReadWriter, _ clientID) (Message, error) {
	if user == "" {
		return nil, fmt.Errorf("%w: a simple login needs a user name", ErrUnsupported)
	}
	_, err := io.WriteString(stream, simpleGreeting)
	return Message{}.Text(1, string(user)), err
}

// Token is a credential issued by a Hadoop service.
type Token struct {
	Identifier, Password []byte
	Kind, Service        string
}

// TokenLogin logs in by DIGEST-MD5. It is asked for the token at each new connection, since tokens roll.
type TokenLogin func() Token

// Values of RpcSaslProto.state.
const (
	saslSuccess   = 0
	saslNegotiate = 1
	saslInitiate  = 2
)

func (token TokenLogin) open(stream io.ReadWriter, client clientID) (Message, error) {
	if _, err := io.WriteString(stream, saslGreeting); err != nil {
		return nil, err
	}
	offered, err := exchangeSASL(stream, client, Message{}.Int(2, saslNegotiate))
	if err != nil {
		return nil, err
	}
	offer, err := chooseOffer(offered.Messages(4), "TOKEN", "DIGEST-MD5")
	if err != nil {
		return nil, err
	}
	answer, err := tokenDigest(token(), offer.Text(3)+"/"+offer.Text(4)).answer(string(offer.Bytes(5)))
	if err != nil {
		return nil, err
	}
	choice := Message{}.Text(1, offer.Text(1)).Text(2, offer.Text(2)).Text(3, offer.Text(3)).Text(4, offer.Text(4))
	outcome, err := exchangeSASL(stream, client, Message{}.Int(2, saslInitiate).Text(3, answer.response).Bytes(4, choice))
	if err != nil {
		return nil, err
	}
	if outcome.Int(2) != saslSuccess || !slices.Equal(parseDirectives(outcome.Text(3))["rspauth"], []string{answer.proof}) {
		return nil, errors.New("the server did not prove that it issued the token")
	}
	return nil, nil
}

// chooseOffer picks one of the server's SaslAuth messages.
func chooseOffer(offers []Fields, method, mechanism string) (Fields, error) {
	var names []string
	for _, offer := range offers {
		if offer.Text(1) == method && offer.Text(2) == mechanism {
			return offer, nil
		}
		names = append(names, offer.Text(1)+"/"+offer.Text(2))
	}
	return Fields{}, fmt.Errorf("%w: the server offers the logins %v, but not %s/%s", ErrUnsupported, names, method, mechanism)
}

func exchangeSASL(stream io.ReadWriter, client clientID, request Message) (Fields, error) {
	if _, err := stream.Write(encodeFrame(client, saslCallID, request)); err != nil {
		return Fields{}, err
	}
	answer, err := readReply(stream)
	if err != nil {
		return Fields{}, err
	}
	if answer.exception != nil {
		return Fields{}, answer.exception
	}
	fields := Decode(answer.body)
	return fields, fields.Err()
}
