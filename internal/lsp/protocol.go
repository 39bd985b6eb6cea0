package lsp

// This file has the parts of the Language Server Protocol 3.17 that kite uses.

// The protocol's own error codes.
const (
	codeNotInitialized = -32002
	codeCancelled      = -32800
)

// A position counts lines, and UTF-16 code units in a line, from 0.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type location struct {
	URI   string `json:"uri"`
	Range span   `json:"range"`
}

type initializeParams struct {
	Capabilities struct {
		TextDocument struct {
			Hover struct {
				ContentFormat []string `json:"contentFormat"`
			} `json:"hover"`
		} `json:"textDocument"`
		Workspace struct {
			DidChangeWatchedFiles struct {
				DynamicRegistration bool `json:"dynamicRegistration"`
			} `json:"didChangeWatchedFiles"`
		} `json:"workspace"`
	} `json:"capabilities"`
}

type initializeResult struct {
	Capabilities capabilities `json:"capabilities"`
	ServerInfo   serverInfo   `json:"serverInfo"`
}

type serverInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type capabilities struct {
	PositionEncoding string      `json:"positionEncoding"`
	TextDocumentSync syncOptions `json:"textDocumentSync"`
	Completion       triggers    `json:"completionProvider"`
	SignatureHelp    triggers    `json:"signatureHelpProvider"`
	Hover            bool        `json:"hoverProvider"`
	Definition       bool        `json:"definitionProvider"`
}

type syncOptions struct {
	OpenClose bool `json:"openClose"`
	Change    int  `json:"change"`
	Save      bool `json:"save"`
}

// syncWholeText asks the editor to send all of a document at each change.
const syncWholeText = 1

type triggers struct {
	Characters []string `json:"triggerCharacters"`
}

// documentParams serve for the notifications of opening, changing and closing.
type documentParams struct {
	TextDocument struct {
		URI     string `json:"uri"`
		Version int    `json:"version"`
		Text    string `json:"text"`
	} `json:"textDocument"`
	ContentChanges []struct {
		Range *span  `json:"range"`
		Text  string `json:"text"`
	} `json:"contentChanges"`
}

type positionParams struct {
	TextDocument struct {
		URI string `json:"uri"`
	} `json:"textDocument"`
	Position position `json:"position"`
	Context  struct {
		TriggerCharacter string `json:"triggerCharacter"`
	} `json:"context"`
}

type publishedDiagnostics struct {
	URI         string       `json:"uri"`
	Version     *int         `json:"version,omitempty"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type diagnostic struct {
	Range    span     `json:"range"`
	Severity severity `json:"severity"`
	Code     string   `json:"code"`
	Source   string   `json:"source"`
	Message  string   `json:"message"`
}

// A severity is that of a diagnostic or of a message.
type severity int

const (
	severityError severity = iota + 1
	severityWarning
	severityInformation
)

type shownMessage struct {
	Type    severity `json:"type"`
	Message string   `json:"message"`
}

type markup struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

type hover struct {
	Contents markup `json:"contents"`
	Range    span   `json:"range"`
}

type completionItem struct {
	Label         string   `json:"label"`
	Kind          itemKind `json:"kind"`
	Detail        string   `json:"detail,omitempty"`
	Documentation string   `json:"documentation,omitempty"`
	FilterText    string   `json:"filterText,omitempty"`
	SortText      string   `json:"sortText"`
	TextEdit      textEdit `json:"textEdit"`
}

type itemKind int

const (
	itemMethod   itemKind = 2
	itemFunction itemKind = 3
	itemField    itemKind = 5
	itemVariable itemKind = 6
	itemClass    itemKind = 7
	itemModule   itemKind = 9
	itemProperty itemKind = 10
	itemValue    itemKind = 12
	itemKeyword  itemKind = 14
	itemFile     itemKind = 17
	itemFolder   itemKind = 19
	itemConstant itemKind = 21
)

type textEdit struct {
	Range   span   `json:"range"`
	NewText string `json:"newText"`
}

type signatureHelp struct {
	Signatures      []signatureInformation `json:"signatures"`
	ActiveParameter int                    `json:"activeParameter"`
}

type signatureInformation struct {
	Label           string                 `json:"label"`
	Documentation   string                 `json:"documentation,omitempty"`
	Parameters      []parameterInformation `json:"parameters"`
	ActiveParameter int                    `json:"activeParameter"`
}

type parameterInformation struct {
	// Label is where the parameter starts and ends in the label of the signature.
	Label         [2]int `json:"label"`
	Documentation string `json:"documentation,omitempty"`
}
