package rawjson

// Checked gives the Document of a value that is known to be valid and has no white space around it, such as one that
// [Document.Get] returned.
func Checked(valid []byte) Document { return Document{raw: valid} }
