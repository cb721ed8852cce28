package activity_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/examples/activity"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

var order = activity.Order{ID: "A-1", Customer: "acme/eu", Total: "250.10"}

// payments points the activity at an httptest server that gives these replies in turn.
func payments(t *testing.T, replies ...tasktest.Reply) (activity.Payments, *tasktest.API) {
	api := tasktest.Listen(t, replies...)
	connections, err := connection.NewRegistry(connection.Connection{Name: "payments", Host: connection.Value(api.URL)})
	require.NoError(t, err)
	exec, err := task.NewExecutor(task.Options{Connections: connections})
	require.NoError(t, err)
	t.Cleanup(exec.Close)
	return activity.Payments{Executor: exec}, api
}

func TestTheExactAmountIsCharged(t *testing.T) {
	p, api := payments(t, tasktest.JSON(201, `{"id": "ch_7"}`))

	receipt, err := p.Charge(t.Context(), order)

	require.NoError(t, err)
	assert.Equal(t, activity.Receipt{ID: "ch_7"}, receipt)
	assert.Equal(t, []string{"POST /customers/acme%2Feu/charges"}, api.Calls())
	assert.Equal(t, `{"amount":250.10}`, api.Last().Body)
}

func TestADeclinedCardIsABusinessError(t *testing.T) {
	p, _ := payments(t, tasktest.JSON(402, `{"reason": "CARD_EXPIRED"}`))

	_, err := p.Charge(t.Context(), order)

	var declined *task.Error
	require.ErrorAs(t, err, &declined)
	assert.True(t, declined.Handled)
	assert.Equal(t, "CARD_EXPIRED", declined.Code)
}

func TestALostAnswerIsAskedForAgainWithTheSameKey(t *testing.T) {
	p, api := payments(t, tasktest.Drop(), tasktest.JSON(201, `{"id": "ch_7"}`))

	_, err := p.Charge(t.Context(), order)

	require.NoError(t, err)
	require.Len(t, api.Requests(), 2)
	for _, request := range api.Requests() {
		assert.Equal(t, "charge-A-1", request.Header.Get("Idempotency-Key"))
	}
}
