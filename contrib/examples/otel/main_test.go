package main

func Example() {
	main()
	// Output:
	// GET  http.response.status_code=503
	// GET  http.request.resend_count=1  http.response.status_code=200
	// execute getOrder  httptask.outcome=completed  httptask.attempts=2
}
