package main

func Example() {
	main()
	// Output:
	// the shop grants a token
	// createOrder completed: orderId = A-1
	// getOrder    completed: order = {"id":"A-1","item":"12\" globe","quantity":2}
	// createOrder handled: OUT_OF_STOCK (only 1 left)
}
