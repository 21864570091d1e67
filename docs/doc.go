// Package docs holds the manual. Its only code is tests, which keep the pages true to the module.
package docs
