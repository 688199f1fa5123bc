package submissions

import "github.com/sandboxd/sandboxd/client/api"

// Request returns a submission as it is stored, hidden tests included.
func (set *Set) Request(id string) (*api.Submission, error) {
	request, err := set.cfg.Records.Request(id)
	return request, lookupFailure(id, err)
}

// replayOf is the id of the submission that request repeats, if any.
func replayOf(request *api.Submission) string {
	if request.Original == nil {
		return ""
	}
	return request.Original.ID
}
