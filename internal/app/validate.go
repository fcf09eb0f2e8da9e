package app

import (
	"context"

	"howdah/hpdl"
	"howdah/internal/filesystem"
)

const codeNoDefinition hpdl.Code = "E0505"

// ReadAs returns the content of a definition that a user names by its URI.
func (s *Site) ReadAs(ctx context.Context, user, uri string) ([]byte, error) {
	place := s.place(user, filesystem.Path{})
	_, path, err := place.Find(ctx, uri)
	var src []byte
	if err == nil {
		src, err = place.Read(ctx, path)
	}
	if err != nil {
		return nil, hpdl.Errorf(codeNoDefinition, hpdl.Pos{}, "cannot read %s: %v", uri, err)
	}
	return src, nil
}

// Validate holds a definition of any kind to its schema alone, as Oozie's validate does: a transition to nowhere passes.
func (s *Site) Validate(file string, src []byte) error {
	var found, faults hpdl.Diagnostics
	switch options := (hpdl.Options{CustomNamespaces: s.CustomNamespaces}); hpdl.KindOf(src) {
	case hpdl.KindCoordinator:
		_, found = hpdl.ParseCoordinator(file, src, options)
	case hpdl.KindBundle:
		_, found = hpdl.ParseBundle(file, src, options)
	default:
		_, found = hpdl.ParseWorkflow(file, src, options)
	}
	for _, d := range found {
		switch d.Code {
		case hpdl.E0700, hpdl.E0701, hpdl.E0723, hpdl.E0724, hpdl.E0736, hpdl.E0803:
			d.Code = hpdl.E0701
			faults = append(faults, d)
		}
	}
	return faults.Err()
}
