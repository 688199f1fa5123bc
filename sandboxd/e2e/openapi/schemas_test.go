package openapi

import (
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sandboxd/sandboxd/client/api"
)

// declarations returns what package api declares. Reflection can list neither a
// package's types nor its constants.
func declarations(t *testing.T) *types.Scope {
	positions := token.NewFileSet()
	// Its imports stay unresolved; neither names nor string constants need them.
	config := types.Config{IgnoreFuncBodies: true, Error: func(error) {}}
	pkg, _ := config.Check("api", positions, parse(t, positions, "client/api"), nil)
	return pkg.Scope()
}

func TestSchemasMatchTheWireTypes(t *testing.T) {
	c := comparison{t: t, schemas: load(t).Components.Schemas, scope: declarations(t), seen: map[string]bool{}, embedded: map[string]bool{}}
	for _, body := range []any{
		api.Run{}, api.Result{}, api.Pipeline{}, api.PipelineResult{}, api.Execution{}, api.ExecutionResult{}, api.Submission{}, api.Event{}, api.File{},
		api.HostStatus{}, api.LanguageList{}, api.LanguageDefinition{}, api.ErrorReply{}, api.Record{}, api.SubmissionList{}, api.Erased{},
		api.ImageList{}, api.ImageTag{}, api.Backup{}, api.ReplayRequest{}, api.Comparison{},
		api.Box{}, api.BoxSpec{}, api.BoxRun{}, api.BoxReply{},
		api.WorkspaceSpec{}, api.WorkspaceFork{}, api.WorkspaceCommit{}, api.WorkspaceList{}, api.Command{}, api.CommandResult{},
		api.TerminalSpec{}, api.TerminalList{},
	} {
		c.named(reflect.TypeOf(body))
	}
	for _, name := range c.scope.Names() {
		object, isType := c.scope.Lookup(name).(*types.TypeName)
		if isType && !c.seen[name] && !c.embedded[name] && strings.Contains(object.Type().Underlying().String(), "json:") {
			t.Errorf("api.%s is part of no body that this test lists: add it there and to docs/openapi.yaml", name)
		}
	}
	for name := range c.schemas {
		if !c.seen[name] {
			t.Errorf("remove the schema %s from docs/openapi.yaml: no wire type has that name", name)
		}
	}
}

// comparison holds each wire type against the schema of the same name.
type comparison struct {
	t              *testing.T
	schemas        openapi3.Schemas
	scope          *types.Scope
	seen, embedded map[string]bool
}

func (c *comparison) errorf(format string, args ...any) {
	c.t.Errorf("docs/openapi.yaml: "+format, args...)
}

func (c *comparison) named(typ reflect.Type) {
	name := typ.Name()
	if c.seen[name] {
		return
	}
	c.seen[name] = true
	schema := openapi3.NewSchema()
	if ref := c.schemas[name]; ref != nil {
		schema = ref.Value
	} else {
		c.errorf("add the schema %s", name)
	}
	if typ.Kind() == reflect.Struct {
		c.object(typ, schema)
		return
	}
	if typ == reflect.TypeFor[api.Network]() { // The operator adds names, so it has no enum.
		return
	}
	var described []string
	for _, value := range schema.Enum {
		text, _ := value.(string)
		described = append(described, text)
	}
	if want := c.constants(name); !slices.Equal(slices.Sorted(slices.Values(described)), want) {
		c.errorf("make the enum of %s [%s]", name, strings.Join(want, ", "))
	}
}

// constants returns the values of a string type, in order.
func (c *comparison) constants(typeName string) []string {
	var values []string
	for _, name := range c.scope.Names() {
		if value, ok := c.scope.Lookup(name).(*types.Const); ok && value.Type().String() == "api."+typeName {
			values = append(values, constant.StringVal(value.Val()))
		}
	}
	slices.Sort(values)
	return values
}

func (c *comparison) object(typ reflect.Type, schema *openapi3.Schema) {
	left := maps.Clone(schema.Properties)
	for _, field := range reflect.VisibleFields(typ) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" {
			// Its fields follow. It needs a schema only if it also stands alone.
			c.embedded[field.Name] = true
			continue
		}
		if !field.IsExported() || name == "-" {
			continue
		}
		want, property := c.shape(field.Type), left[name]
		delete(left, name)
		if property == nil {
			c.errorf("add to the properties of %s: %s: %s", typ.Name(), name, want)
			continue
		}
		if got := shapeOf(property); got != want {
			c.errorf("%s.%s is %s; make it %s", typ.Name(), name, got, want)
		}
		if always := !strings.Contains(options, "omit"); !always && slices.Contains(schema.Required, name) {
			c.errorf("%s.%s can be absent; take it out of required", typ.Name(), name)
		}
	}
	for name := range left {
		c.errorf("remove %s.%s: the wire type has no such field", typ.Name(), name)
	}
}

// shape writes the schema that a Go type needs, without bounds and descriptions.
func (c *comparison) shape(typ reflect.Type) string {
	switch typ {
	case reflect.TypeFor[time.Time](), reflect.TypeFor[[]byte]():
		return "{type: string}"
	case reflect.TypeFor[api.Duration](), reflect.TypeFor[api.OptionalDuration]():
		return "{type: number}"
	case reflect.TypeFor[api.LabelSet]():
		return c.shape(reflect.TypeFor[map[string]string]())
	}
	switch kind := typ.Kind(); {
	case kind == reflect.Pointer:
		return c.shape(typ.Elem())
	case kind == reflect.Slice:
		return "{type: array, items: " + c.shape(typ.Elem()) + "}"
	case kind == reflect.Map:
		return "{type: object, additionalProperties: " + c.shape(typ.Elem()) + "}"
	case kind == reflect.Struct, kind == reflect.String && typ.PkgPath() != "":
		c.named(typ)
		return "{$ref: '#/components/schemas/" + typ.Name() + "'}"
	case kind == reflect.String:
		return "{type: string}"
	case kind == reflect.Bool:
		return "{type: boolean}"
	case kind == reflect.Float64:
		return "{type: number}"
	default:
		return "{type: integer}"
	}
}

// shapeOf writes a schema as shape does.
func shapeOf(ref *openapi3.SchemaRef) string {
	switch schema := ref.Value; {
	case ref.Ref != "":
		return "{$ref: '" + ref.Ref + "'}"
	case schema.Items != nil:
		return "{type: array, items: " + shapeOf(schema.Items) + "}"
	case schema.AdditionalProperties.Schema != nil:
		return "{type: object, additionalProperties: " + shapeOf(schema.AdditionalProperties.Schema) + "}"
	default:
		return "{type: " + strings.Join(schema.Type.Slice(), ", ") + "}"
	}
}
