// Package openapi checks docs/openapi.yaml against the wire types, the server's
// routes, and what a real daemon says.
package openapi
