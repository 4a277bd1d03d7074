package providers

// Redact removes the Secret's values from a text.
func (s Secret) Redact(text string) string {
	return newRedactor(Config{Secret: s}).text(text, &Request{})
}
