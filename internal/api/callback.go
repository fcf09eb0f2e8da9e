package api

import (
	"net/http"

	"howdah/hpdl"
	"howdah/internal/wire"
)

const codeCallback hpdl.Code = "E0402"

// RefuseCallback answers a callback that is not of Oozie's form.
func RefuseCallback(w http.ResponseWriter) {
	writeError(w, wire.Error{Status: http.StatusBadRequest, Code: codeCallback, Message: string(codeCallback) + ": a callback needs the parameters id and status"})
}
