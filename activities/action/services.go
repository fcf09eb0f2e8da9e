package action

// Services is what the server gives the actions that need no cluster.
type Services struct{}
