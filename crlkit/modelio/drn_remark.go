package modelio

import (
	"encoding/json/v2"
	"fmt"
)

// drnRemark starts a comment in which crlkit keeps what DRN has no place for. It is about the line above.
const drnRemark = "//crlkit "

// remark is the JSON in such a comment below a state, an action or a transition.
type remark struct {
	Name     *string   `json:"name,omitzero"`
	Terminal bool      `json:"terminal,omitzero"` // the self-loop below is only there because Storm needs one
	Amounts  []float64 `json:"amounts,omitzero"`  // of one transition; the action's line holds their mean
}

func (d *drn) readRemark(text []byte, about string) error {
	var r remark
	if err := json.Unmarshal(text, &r, json.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf("the %scomment is damaged: mend or remove it", drnRemark)
	}
	switch {
	case about == "state":
		if d.terminal = r.Terminal; r.Name != nil {
			d.names[d.states-1] = *r.Name
		}
	case about == "action" && r.Name != nil:
		d.choice.name = []byte(*r.Name)
	case about == "transition" && !d.terminal && len(r.Amounts) == len(d.rows.Amounts):
		d.choice.itemised = true
		for k, amount := range r.Amounts {
			d.rows.Amounts[k][len(d.rows.Next)-1] = amount
		}
	default:
		return fmt.Errorf("the %scomment does not fit the line above it: mend or remove it", drnRemark)
	}
	return nil
}
