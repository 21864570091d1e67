package lru

import "testing"

func TestTheLeastRecentlyUsedGoesFirst(t *testing.T) {
	c := New[string, int](3 * (10 + Overhead))
	has := func(want string) {
		t.Helper()
		got := ""
		for _, key := range []string{"a", "b", "c", "d"} {
			if c.entries[key] != nil {
				got += key
			}
		}
		if got != want {
			t.Fatalf("holds %q, want %q", got, want)
		}
	}
	for i, key := range []string{"a", "b", "c"} {
		c.Put(key, i, 10)
	}
	if value, ok := c.Get("a"); !ok || value != 0 {
		t.Fatal(value, ok)
	}
	c.Put("d", 3, 10)
	has("acd")
	c.Put("a", 4, 1<<20) // too large, and the old value must not stay
	has("cd")
	c.Remove("c")
	has("d")
	c.Clear()
	has("")
}
