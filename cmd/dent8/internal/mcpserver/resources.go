package mcpserver

import (
	"context"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"dent8/firewall"
	"dent8/firewall/belief"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
)

const (
	uriTemplate      = "dent8://{kind}/{key}/{predicate}"
	resourceMIMEType = "application/json"
	resourcePageSize = 200
)

type templateList struct {
	resultHeader
	cachePolicy
	Templates []resourceTemplate `json:"resourceTemplates"`
}

type resourceTemplate struct {
	Description string `json:"description"`
	MIMEType    string `json:"mimeType"`
	Name        string `json:"name"`
	URITemplate string `json:"uriTemplate"`
}

type resourcePage struct {
	resultHeader
	cachePolicy
	NextCursor string     `json:"nextCursor,omitempty"`
	Resources  []resource `json:"resources"`
}

type resource struct {
	MIMEType string `json:"mimeType"`
	Name     string `json:"name"`
	URI      string `json:"uri"`
}

// resourceParams are the params of the methods that take one resource.
type resourceParams struct {
	URI string `json:"uri"`
}

type readResult struct {
	resultHeader
	cachePolicy
	Contents []resourceContent `json:"contents"`
}

type resourceContent struct {
	URI      string `json:"uri"`
	MIMEType string `json:"mimeType"`
	Text     string `json:"text"`
}

// listResourceTemplates returns the URI template of streams.
func listResourceTemplates(call *request) (*templateList, error) {
	template := resourceTemplate{
		Name:        "fact",
		URITemplate: uriTemplate,
		MIMEType:    resourceMIMEType,
		Description: "What is believed about a subject and predicate, as returned by the tool explain",
	}
	return &templateList{cachePolicy: newCachePolicy(), Templates: []resourceTemplate{template}}, rejectCursor(call)
}

// listStreamNames returns the streams that have an open fact that is not quarantined. A clone without a log has none.
func (s *server) listStreamNames(ctx context.Context) ([]primitive.Name, error) {
	var names []primitive.Name
	fw, err := s.options.Open()
	if err == nil {
		names, err = fw.Reader.ListNames(ctx)
	}

	if errcode.Is(err, errcode.NotInitialized) {
		return nil, nil
	}
	return names, err
}

// listResources returns one page of the streams in the log, and starts watching their list.
func (s *server) listResources(ctx context.Context, call *request) (*resourcePage, error) {
	cursor, err := decodeCursor(call)
	if err != nil {
		return nil, err
	}
	if err := validateCursor(cursor); err != nil {
		return nil, newProtocolError(call.method, err)
	}

	release, err := acquireSemaphore(ctx, getReadSemaphore())
	if err != nil {
		return nil, err
	}
	defer release()

	names, err := s.listStreamNames(ctx)
	if err != nil {
		return nil, newProtocolError(call.method, err)
	}
	s.watcher.watchResourceList(names)
	return buildResourcePage(names, cursor), nil
}

// buildResourcePage returns up to resourcePageSize resources whose URIs sort after cursor.
func buildResourcePage(names []primitive.Name, cursor string) *resourcePage {
	var resources []resource
	for _, name := range names {
		uri := name.URI()
		if uri > cursor {
			resources = append(resources, resource{URI: uri, Name: name.String(), MIMEType: resourceMIMEType})
		}
	}
	slices.SortFunc(resources, func(a, b resource) int { return strings.Compare(a.URI, b.URI) })

	page := &resourcePage{Resources: resources, cachePolicy: newCachePolicy()}
	if len(resources) > resourcePageSize {
		page.Resources = resources[:resourcePageSize]
		page.NextCursor = resources[resourcePageSize-1].URI
	}
	return page
}

// validateCursor checks that cursor is "" for the first page, or the URI after which the requested page starts. The
// URI need not be listed any more, so a cursor remains valid when its stream is closed.
func validateCursor(cursor string) error {
	if cursor == "" {
		return nil
	}

	name, err := primitive.ParseURI(cursor)
	if err != nil || name.URI() != cursor {
		return errcode.Errorf(errcode.InvalidArgument, "resources/list: cursor %.100q is not valid", cursor).
			WithHint("pass the nextCursor of the previous page, or omit cursor")
	}
	return nil
}

// explainURI opens the firewall and explains the stream with the given URI.
func (s *server) explainURI(ctx context.Context, uri string) (*firewall.Firewall, *query.ExplainResult, error) {
	fw, err := s.options.Open()
	if err != nil {
		return nil, nil, err
	}

	explained, err := fw.Explain(ctx, firewall.Query{Subject: uri})
	return fw, explained, err
}

func (s *server) readResource(ctx context.Context, call *request) (*readResult, error) {
	params, err := decodeParams[resourceParams](call)
	if err != nil {
		return nil, err
	}
	notFoundErr := &protocolError{Code: codeInvalidParams, Message: "Resource not found", Data: params}
	matchesTemplate := primitive.IsURI(params.URI) && strings.Count(params.URI, "/") == strings.Count(uriTemplate, "/")
	if !matchesTemplate {
		return nil, notFoundErr
	}

	release, err := acquireSemaphore(ctx, s.writeSemaphore) // a read records a retrieval
	if err != nil {
		return nil, err
	}
	defer release()

	fw, explained, err := s.explainURI(ctx, params.URI)
	if errcode.Is(err, errcode.NotFound) {
		return nil, notFoundErr
	}
	if err != nil {
		return nil, newProtocolError(call.method, err)
	}
	if err := s.recordRetrieval(ctx, fw, explained.Explanation); err != nil {
		return nil, newProtocolError(call.method, err)
	}

	data, err := encodeWithinLimit(explained)
	if err != nil {
		return nil, err
	}
	content := resourceContent{URI: params.URI, MIMEType: resourceMIMEType, Text: string(data)}
	return &readResult{cachePolicy: newCachePolicy(), Contents: []resourceContent{content}}, nil
}

// recordRetrieval records the retrieval of an open fact. A client without write permission can still read; for any
// other client, a failure to record fails the read.
func (s *server) recordRetrieval(ctx context.Context, fw *firewall.Firewall, explanation *query.Explanation) error {
	isAudited := s.options.Audit && !s.options.ReadOnly
	isOpen := explanation.Lifecycle == belief.Active || explanation.Lifecycle == belief.Contested
	if !isAudited || !isOpen || explanation.QuarantineReason != "" {
		return nil
	}

	err := fw.Writer.RecordRetrievals(ctx, []*result.Fact{explanation.Fact}, "mcp:resources/read")
	if err == nil {
		return nil
	}

	isWriteDenied := fsutil.IsReadOnly(err) || errcode.From(err).Code.Status() == errcode.StatusRejected
	if !isWriteDenied {
		return err
	}
	s.options.Warn("a read of a resource was not recorded: " + err.Error())
	return nil
}

// newProtocolError converts an error outside a tool call to a JSON-RPC error. Its data is the CLI's failure object.
func newProtocolError(method string, err error) error {
	failure := result.NewFailure(method, err)

	protocolErr := &protocolError{Code: codeInternalError, Message: failure.Message}
	if failure.Status == errcode.StatusInvalid {
		protocolErr.Code = codeInvalidParams
	}
	if data, err := encodeWithinLimit(failure); err == nil { // the data is optional
		protocolErr.Data = jsontext.Value(data)
	}
	return protocolErr
}
