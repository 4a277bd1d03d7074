package webpush

// CheckAddress says why an address is not a browser's subscription. The error repeats none of it.
func CheckAddress(address string) error {
	_, err := parseSubscription(address)
	return err
}
