package tasktest_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/task/tasktest"
)

func TestRepliesComeInOrderAndTheLastRepeats(t *testing.T) {
	inBothModes(t, func(t *testing.T, start starter) {
		api := start(t, tasktest.Status(503), tasktest.Text(200, "any"))
		api.On("POST /orders", tasktest.Status(429), tasktest.JSON(201, map[string]int{"id": 7}))
		for _, step := range [][2]string{
			{"POST /orders", "429"},
			{"GET /orders", "503"},
			{"POST /orders", `201 {"id":7}`},
			{"POST /orders", `201 {"id":7}`},
			{"POST //orders", "200 any"},
			{"GET /", "200 any"},
		} {
			assert.Equal(t, step[1], ask(t, api, step[0], ""), step[0])
		}
		api.On("POST /orders", tasktest.JSON(409, []byte("{broken")))
		assert.Equal(t, "409 {broken", ask(t, api, "POST /orders", ""))
	})
}

func TestRequestsAreRecordedAsSent(t *testing.T) {
	inBothModes(t, func(t *testing.T, start starter) {
		api := start(t, tasktest.Status(204))
		large := strings.Repeat("x", 1<<20)
		ask(t, api, "PUT /big", large)
		ask(t, api, "POST /a%2Fb?q=1+2", "name=Zo%C3%AB", "X-Trace", "t1")

		assert.Equal(t, []string{"PUT /big", "POST /a%2Fb?q=1+2"}, api.Calls())
		assert.Len(t, api.Requests()[0].Body, len(large))
		last := api.Last()
		assert.Equal(t, "/a/b", last.Path)
		assert.Equal(t, "1 2", last.Query.Get("q"))
		assert.Equal(t, "t1", last.Header.Get("X-Trace"))
		assert.Equal(t, "Zoë", last.Form().Get("name"))
	})
}

func TestAReplyCanDependOnTheRequest(t *testing.T) {
	api := tasktest.New(t)
	api.On("PUT /orders/{id}", tasktest.Func(func(r tasktest.Request) tasktest.Reply {
		return tasktest.Text(200, r.PathValue("id")+" "+r.Body)
	}))
	api.On("POST /echo", func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })

	assert.Equal(t, "200 7 paid", ask(t, api, "PUT /orders/7", "paid"))
	assert.Equal(t, "200 hello", ask(t, api, "POST /echo", "hello"))
}

func TestHeadersKeepTheirOrderAndReplaceTheContentType(t *testing.T) {
	reply := tasktest.Text(200, "<a/>").Header("link", "1").Header("Link", "2").Header("content-type", "text/xml")
	response, err := send(t.Context(), tasktest.New(t, reply), "GET /", "")
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, []string{"1", "2"}, response.Header["Link"])
	assert.Equal(t, []string{"text/xml"}, response.Header["Content-Type"])
}

func TestTheTransportTakesEveryHostToTheAPI(t *testing.T) {
	inBothModes(t, func(t *testing.T, start starter) {
		api := start(t, tasktest.Text(200, "any")).On("GET shop.test/", tasktest.Text(200, "shop"))
		assert.Equal(t, "200 shop", summary(api.Client().Get("https://shop.test/orders")))
		assert.Equal(t, "200 any", summary(api.Client().Get("http://bank.test:8080/")))
		assert.Equal(t, "bank.test:8080", api.Last().Host)
	})
}

func TestMisuseFailsTheTest(t *testing.T) {
	s := &spy{T: t}
	api := tasktest.Listen(s)
	api.Last()
	api.Refuse(1)
	assert.Contains(t, ask(t, api, "GET /lost?a=1", ""), "501")
	assert.Equal(t, []string{
		"tasktest: no request has arrived",
		"tasktest: Refuse needs an API from New; on loopback use Down and Up",
		"tasktest: no reply is scripted for GET /lost?a=1",
	}, s.reported())
}

func TestARefusedRequestNeverGetsAConnection(t *testing.T) {
	inBothModes(t, func(t *testing.T, start starter) {
		api := start(t, tasktest.Status(204))
		connections := 0
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
			GotConn: func(httptrace.GotConnInfo) { connections++ },
		})
		assert.Equal(t, "204", summary(send(ctx, api, "POST /1", "")))
		api.Down()
		_, err := send(ctx, api, "POST /2", "")
		assert.ErrorIs(t, err, syscall.ECONNREFUSED)
		api.Up()
		assert.Equal(t, "204", summary(send(ctx, api, "POST /3", "")))

		assert.Equal(t, []string{"POST /1", "POST /3"}, api.Calls())
		assert.Equal(t, 2, connections)
	})
}

func TestLoopbackServesAndRefusesAnyClient(t *testing.T) {
	api := tasktest.Listen(t, tasktest.Status(204))
	assert.Equal(t, "204", summary(http.Get(api.URL)))
	api.Down()
	assert.Contains(t, summary(http.Get(api.URL)), "refused")
}

func TestRefuseCountsConnections(t *testing.T) {
	api := tasktest.New(t, tasktest.Status(204))
	api.Refuse(2)
	for range 2 {
		_, err := send(t.Context(), api, "GET /", "")
		assert.ErrorIs(t, err, syscall.ECONNREFUSED)
	}
	assert.Equal(t, "204", ask(t, api, "GET /", ""))
}

func TestADroppedRequestArrivesOnceAndIsNotAnswered(t *testing.T) {
	inBothModes(t, func(t *testing.T, start starter) {
		api := start(t, tasktest.Status(204), tasktest.Drop(), tasktest.Status(204))
		ask(t, api, "GET /1", "")
		_, err := send(t.Context(), api, "GET /2", "")
		assert.ErrorIs(t, err, io.EOF)
		assert.Equal(t, []string{"GET /1", "GET /2"}, api.Calls())
	})
}

func TestABodyCanStopHalfWay(t *testing.T) {
	inBothModes(t, func(t *testing.T, start starter) {
		whole := tasktest.Text(200, "abcdef")
		api := start(t, whole.DropMidBody(), tasktest.Status(200).DropMidBody(), whole.StallMidBody())
		for _, want := range []string{"abc", ""} {
			response, err := send(t.Context(), api, "GET /", "")
			require.NoError(t, err)
			body, err := io.ReadAll(response.Body)
			assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
			assert.Equal(t, want, string(body))
		}

		response, err := send(t.Context(), api, "GET /", "")
		require.NoError(t, err)
		defer response.Body.Close()
		half, err := io.ReadAll(io.LimitReader(response.Body, 3))
		require.NoError(t, err)
		assert.Equal(t, "abc", string(half))
	})
}

func TestWaitingRunsOnTheFakeClock(t *testing.T) {
	for name, c := range map[string]struct {
		reply tasktest.Reply
		want  string
		takes time.Duration
	}{
		"stall":          {tasktest.Stall(), "context deadline exceeded", 2 * time.Hour},
		"stall mid-body": {tasktest.Text(200, "ab").StallMidBody(), "context deadline exceeded", 2 * time.Hour},
		"slow":           {tasktest.Status(204).After(time.Hour), "204", time.Hour},
		"too slow":       {tasktest.Status(204).After(3 * time.Hour), "context deadline exceeded", 2 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := tasktest.New(t, c.reply)
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Hour)
				defer cancel()
				assert.Equal(t, c.want, summary(send(ctx, api, "POST /", "body")))
				assert.Equal(t, c.takes, time.Since(api.Last().Time))
			})
		})
	}
}

func TestTheEndOfATestReleasesWaitingClients(t *testing.T) {
	var answer string
	synctest.Test(t, func(t *testing.T) {
		api := tasktest.New(t, tasktest.Stall())
		go func() { answer = summary(send(context.Background(), api, "GET /", "")) }()
		synctest.Wait()
	})
	assert.Contains(t, answer, "EOF")
}

func TestConcurrentRequestsEachTakeOneReply(t *testing.T) {
	inBothModes(t, func(t *testing.T, start starter) {
		var replies []tasktest.Reply
		var want []string
		for i := range 50 {
			replies, want = append(replies, tasktest.Status(400+i)), append(want, strconv.Itoa(400+i))
		}
		api, got := start(t, replies...), make([]string, len(want))
		var clients sync.WaitGroup
		for i := range got {
			clients.Go(func() { got[i] = summary(send(t.Context(), api, "GET /", "")) })
		}
		clients.Wait()
		assert.ElementsMatch(t, want, got)
	})
}
