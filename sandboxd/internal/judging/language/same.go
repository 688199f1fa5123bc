package language

// SameAs reports whether two languages come from the same definition, and both
// have or lack their toolchain.
func (l *Language) SameAs(other *Language) bool {
	return l.ID == other.ID && l.digest == other.digest && l.Missing == other.Missing
}
