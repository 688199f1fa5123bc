package languages_test

import (
	"slices"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestSQLiteInputSetsUpTheDatabase(t *testing.T) {
	onHost(t)
	if !slices.Contains(chosen(t), "sqlite") {
		t.Skip("covered by make test-languages")
	}
	s := sum("sqlite", one("query.sql", "SELECT team, sum(points) FROM scores GROUP BY team ORDER BY 2 DESC;\n"))
	s.Problem.Tests = []api.Test{{
		Name:   "1",
		Input:  api.Text("CREATE TABLE scores(team, points);\nINSERT INTO scores VALUES ('a', 2), ('b', 4), ('a', 3);\n"),
		Answer: api.Text("a|5\nb|4\n"),
	}}
	judge(t, shared, s, api.VerdictAccepted)
}
