proc main {} {
