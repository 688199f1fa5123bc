package term

import (
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

const ellipsis = "..."

// Columns is the width of the terminal that w writes to, or 0 if there is none.
func Columns(w io.Writer) int {
	if !IsTerminal(w) {
		return 0
	}
	if columns, _, err := term.GetSize(int(w.(*os.File).Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80 // as on a serial line, which reports no size
}

// Width counts the columns that text fills. The text is escaped, but may be
// coloured by a Style.
func Width(text string) int {
	columns, inColour := 0, false
	for _, r := range text {
		if inColour || r == '\x1b' {
			inColour = r != 'm'
		} else {
			columns += runeWidth(r)
		}
	}
	return columns
}

func runeWidth(r rune) int {
	// Hangul vowels and final consonants join the letter before them.
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) || (r >= 0x1160 && r <= 0x11ff) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Pad fills text up with spaces on its right.
func Pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(0, columns-Width(text)))
}

// PadLeft fills text up with spaces on its left.
func PadLeft(text string, columns int) string {
	return strings.Repeat(" ", max(0, columns-Width(text))) + text
}

// Shorten makes uncoloured text fit by leaving out its middle, since names tend
// to differ at their ends.
func Shorten(text string, columns int) string {
	if Width(text) <= columns {
		return text
	}
	if columns <= len(ellipsis) {
		return ellipsis[:max(0, columns)]
	}
	runes, room := []rune(text), columns-len(ellipsis)
	head, tail := 0, len(runes)
	for keep := room / 2; runeWidth(runes[head]) <= room-keep; head++ {
		room -= runeWidth(runes[head])
	}
	for ; runeWidth(runes[tail-1]) <= room; tail-- {
		room -= runeWidth(runes[tail-1])
	}
	return string(runes[:head]) + ellipsis + string(runes[tail:])
}
