package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// members are the parts of a struct as Unreal Engine writes it, such as
// (X=1.0,Y=2.0,Z=3.0), by their names in lower case.
type members map[string]string

// member matches NAME=VALUE, where the value may be a struct that holds no other.
var member = regexp.MustCompile(`^\s*(\w+)\s*=\s*(\([^()]*\)|[^\s,()=]+)\s*(?:,|\s|$)`)

// loggedRotator finds the short names of FRotator::ToString, as in P=0 Y=90 R=0.
var loggedRotator = regexp.MustCompile(`(?i)\b[PR]\s*=`)

// parseStruct also takes the form without brackets and commas that the engine logs.
func parseStruct(text string, names ...string) (members, error) {
	malformed := func() error {
		return fmt.Errorf("%.60q is not of the form (%s=…)", text, strings.Join(names, "=…,"))
	}
	rest, found := unbracket(text), members{}
	for rest != "" {
		match := member.FindStringSubmatch(rest)
		if match == nil || !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, match[1]) }) {
			return nil, malformed()
		}
		name := strings.ToLower(match[1])
		if found[name] != "" {
			return nil, fmt.Errorf("%s is given twice; keep one", match[1])
		}
		found[name], rest = match[2], rest[len(match[0]):]
	}
	if len(found) == 0 {
		return nil, malformed()
	}
	return found, nil
}

func unbracket(text string) string {
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		return strings.TrimSpace(text[1 : len(text)-1])
	}
	return text
}

// parseNumbers reads a struct of numbers, all of which must be there.
func parseNumbers(text string, names ...string) ([]float64, error) {
	found, err := parseStruct(text, names...)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(names))
	for i, name := range names {
		number, given := found[strings.ToLower(name)]
		if !given {
			return nil, fmt.Errorf("%.60q lacks %s; give all of %s", text, name, strings.Join(names, ", "))
		}
		if values[i], err = parsePlain(number); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// parseList reads an array of numbers, such as (0.5,1.0).
func parseList(text string) ([]float64, error) {
	var values []float64
	if text = unbracket(text); text == "" {
		return nil, nil
	}
	for number := range strings.SplitSeq(text, ",") {
		v, err := parsePlain(strings.TrimSpace(number))
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

// parsePlain reads a number inside a struct, where the engine always writes a point.
func parsePlain(text string) (float64, error) {
	v, ok := Point.read(text)
	if !ok || strings.ContainsAny(text, " '") {
		return 0, fmt.Errorf("%.40q is not a number; correct it", text)
	}
	return v, nil
}

// assetReference is Class'Path', whose class is spelled differently from one engine version to the next.
var assetReference = regexp.MustCompile(`^[\w/.]+'"?(/[^'"]+)"?'$`)

func assetPath(text string) string {
	if strings.HasSuffix(text, "'") {
		return assetReference.ReplaceAllString(text, "$1")
	}
	return text
}
