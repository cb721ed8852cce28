package status_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/status"
)

func ExampleRules() {
	table, err := status.Rules{Complete: "2XX, 404", Handle: "409", Fail: "4XX", Wait: "202"}.Compile()
	if err != nil {
		panic(err)
	}
	for _, code := range []int{200, 202, 404, 409, 400, 500} {
		fmt.Println(code, table.Judge(code))
	}
	// Output:
	// 200 complete
	// 202 wait
	// 404 complete
	// 409 handle
	// 400 fail
	// 500 fail
}

func TestSetsAreReadAsPeopleWriteThem(t *testing.T) {
	for set, want := range map[status.Set]struct{ in, out []int }{
		"400, 404, 5XX":  {[]int{400, 404, 500, 599}, []int{401, 600}},
		"40x":            {[]int{400, 409}, []int{399, 410}},
		"500 - 504":      {[]int{500, 504}, []int{499, 505}},
		" ,200\t201,,\n": {[]int{200, 201}, []int{202}},
		"4xx-5XX":        {[]int{400, 599}, []int{399, 600}},
		"ANY":            {[]int{100, 999}, nil},
		"":               {nil, []int{200}},
	} {
		m, err := set.Parse()
		require.NoError(t, err, set)
		for _, code := range want.in {
			assert.True(t, m.Has(code), "%q has %d", set, code)
		}
		for _, code := range want.out {
			assert.False(t, m.Has(code), "%q lacks %d", set, code)
		}
	}
}

func TestABadItemIsNamed(t *testing.T) {
	for _, item := range []string{"5XXX", "20", "4x4", "504-500", "099", "ok", "200-", "200;201"} {
		_, err := status.Set("201, " + item).Parse()
		assert.ErrorContains(t, err, strconv.Quote(item))
	}
}

func TestEveryBadSetIsReported(t *testing.T) {
	_, err := status.Rules{Complete: "2", Fail: "5"}.Compile()
	assert.ErrorContains(t, err, `complete: "2"`)
	assert.ErrorContains(t, err, `fail: "5"`)
}

func TestVerdicts(t *testing.T) {
	for name, tc := range map[string]struct {
		rules status.Rules
		code  int
		want  status.Verdict
	}{
		"2XX completes by default":    {status.Rules{}, 204, status.Complete},
		"a status in no set fails":    {status.Rules{}, 302, status.Fail},
		"handle beats a narrower set": {status.Rules{Handle: "4XX", Fail: "404"}, 404, status.Handle},
		"the narrowest wins":          {status.Rules{Complete: "40x", Fail: "4XX"}, 404, status.Complete},
		"fail wins a tie":             {status.Rules{Fail: "202", Wait: "202"}, 202, status.Fail},
		"wait beats complete in tie":  {status.Rules{Wait: "2XX"}, 200, status.Wait},
		"any is widest":               {status.Rules{Complete: status.Any, Fail: "100-999"}, 200, status.Fail},
	} {
		table, err := tc.rules.Compile()
		require.NoError(t, err, name)
		assert.Equal(t, tc.want, table.Judge(tc.code), name)
	}
}

func TestAnyNamesNoStatus(t *testing.T) {
	table, err := status.Rules{Complete: status.Any, Handle: "301"}.Compile()
	require.NoError(t, err)
	assert.True(t, table.Names(301))
	assert.False(t, table.Names(302))
}

func TestSetFromJSON(t *testing.T) {
	for text, want := range map[string]status.Set{`404`: "404", `"5XX"`: "5XX", `[409, "50x"]`: "409, 50x", `null`: ""} {
		var got status.Set
		require.NoError(t, json.Unmarshal([]byte(text), &got))
		assert.Equal(t, want, got)
	}
	assert.Error(t, json.Unmarshal([]byte(`{"a": 1}`), new(status.Set)))
}

func FuzzSet(f *testing.F) {
	f.Add("400, 404 5XX 40x 500-504", 404)
	f.Fuzz(func(t *testing.T, text string, code int) {
		m, err := status.Set(text).Parse()
		if m.Names(code) {
			require.NoError(t, err)
			assert.True(t, m.Has(code) && code >= 100 && code <= 999)
		}
	})
}
