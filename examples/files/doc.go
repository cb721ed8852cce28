// Package files holds a task file, its variables and its connection. In this directory, this shows the request that
// they make, and sends nothing:
//
//	SHOP_SECRET=any httptask run create-order.yaml --vars vars.yaml --connections connections.yaml --dry-run
package files
