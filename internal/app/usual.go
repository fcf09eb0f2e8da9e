package app

// UsualFile returns the definition that one of the three path properties means when it names a folder.
func UsualFile(property string) string { return usualFiles[property] }
