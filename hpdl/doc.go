// Package hpdl reads Oozie's definition language, hPDL: workflows, coordinators, datasets and
// bundles, in every schema version, into typed models in which each value knows where it was written.
//
// The package is pure: it is given bytes and reads no file, clock or network. It evaluates no
// expression; values are kept as written, and callers supply the evaluation.
//
// A parser reports every problem that it can find in one pass. It returns a model whenever the
// document is XML with the right root, so that a linter can go on; a model that came with errors
// may lack required parts and must not be run. Models are never changed after parsing, and may be
// shared between goroutines.
package hpdl
