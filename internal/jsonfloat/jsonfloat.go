// Package jsonfloat maps the float64 values that JSON lacks: NaN is null, and ±Inf are the strings "Infinity" and "-Infinity".
package jsonfloat

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"math"
)

// GetOptions returns the options that apply the mapping to every float64, in both directions.
func GetOptions() json.Options {
	marshalers, unmarshalers := json.MarshalToFunc(marshalFloat), json.UnmarshalFromFunc(unmarshalFloat)
	return json.JoinOptions(json.WithMarshalers(marshalers), json.WithUnmarshalers(unmarshalers))
}

func marshalFloat(encoder *jsontext.Encoder, x float64) error {
	if math.IsNaN(x) {
		return encoder.WriteToken(jsontext.Null)
	}
	return encoder.WriteToken(jsontext.Float(x)) // an infinite token is written as a string
}

func unmarshalFloat(decoder *jsontext.Decoder, x *float64) error {
	if decoder.PeekKind() != '"' {
		return errors.ErrUnsupported // selects the default behavior
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	switch token.String() {
	case "Infinity":
		*x = math.Inf(1)
	case "-Infinity":
		*x = math.Inf(-1)
	default:
		return errors.New(`expected a number, "Infinity" or "-Infinity"`)
	}
	return nil
}
