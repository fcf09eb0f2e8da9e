package yarn

import (
	"cmp"
	"fmt"
	"strings"

	"howdah/internal/hadoop/rpc"
)

// ApplicationID names an application. The zero value names none.
type ApplicationID struct {
	// Cluster is when the ResourceManager that issued the id became active, in milliseconds.
	Cluster int64
	Number  int32
}

// ParseApplicationID reads an id such as application_1700000000000_0042.
func ParseApplicationID(text string) (ApplicationID, error) {
	var id ApplicationID
	if _, err := fmt.Sscanf(text, "application_%d_%d", &id.Cluster, &id.Number); err != nil || id.String() != text {
		return ApplicationID{}, fmt.Errorf("%q is not a YARN application id", text)
	}
	return id, nil
}

func (id ApplicationID) String() string {
	return fmt.Sprintf("application_%d_%04d", id.Cluster, id.Number)
}

// JobID returns the id under which MapReduce knows the application.
func (id ApplicationID) JobID() string { return strings.Replace(id.String(), "application", "job", 1) }

// Compare orders ids by when they were issued.
func (id ApplicationID) Compare(other ApplicationID) int {
	return cmp.Or(cmp.Compare(id.Cluster, other.Cluster), cmp.Compare(id.Number, other.Number))
}

// MarshalText writes String.
func (id ApplicationID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads String.
func (id *ApplicationID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseApplicationID(string(text))
	return err
}

func (id ApplicationID) encode() rpc.Message {
	return rpc.Message{}.Int(1, int64(id.Number)).Int(2, id.Cluster)
}

func decodeApplicationID(f rpc.Fields) ApplicationID {
	return ApplicationID{Number: int32(f.Int(1)), Cluster: f.Int(2)}
}
