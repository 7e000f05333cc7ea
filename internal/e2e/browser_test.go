package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/thymus-ops/thymus/internal/testneeds"
)

var screenshots = flag.String("screenshots", "", "a folder to save pictures of the pages in")

// A browser is one page of Chromium. A script's error, or a breach of the page's policy, fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T, url string) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testneeds.Chromium(t)), chromedp.Flag("disable-component-update", true))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, stopPage := chromedp.NewContext(ctx)
	b := &browser{t, ctx}
	t.Cleanup(stopBrowser)
	t.Cleanup(stopPage)
	b.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(url))
	b.is(`(window.faults = [], ["error", "unhandledrejection", "securitypolicyviolation"].forEach((type) => addEventListener(type, (e) => faults.push(type + (e.message ?? e.reason ?? "")))), true)`)
	t.Cleanup(func() {
		if faults := b.text(`faults.join()`); faults != "" || t.Failed() {
			t.Error(faults, "\n", b.text(`document.body.innerText`))
		}
	})
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) text(script string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	if err != nil {
		b.t.Fatal(script, err)
	}
	return text
}

// is waits until a script is true.
func (b *browser) is(script string) {
	b.t.Helper()
	eventually(b.t, script, func() bool { return b.text("Boolean("+script+")") == "true" })
}

func element(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

func (b *browser) shows(selector, text string) {
	b.t.Helper()
	b.is(fmt.Sprintf("%[1]s?.checkVisibility() && %[1]s.innerText.includes(%[2]q)", element(selector), text))
}

// press gives a control the focus and a key, as somebody with no mouse would.
func (b *browser) press(selector, key string) {
	b.t.Helper()
	b.is(fmt.Sprintf("(%[1]s?.focus(), %[1]s && document.activeElement === %[1]s)", element(selector)))
	b.do(chromedp.KeyEvent(key))
}

const enter = "\r"

func (b *browser) choose(selector, value string) {
	b.t.Helper()
	b.is(fmt.Sprintf(`(%[1]s.value = %[2]q, %[1]s.dispatchEvent(new Event("change", {bubbles: true})), %[1]s.value === %[2]q)`, element(selector), value))
}

// confirm presses a button, and answers its dialog.
func (b *browser) confirm(button, reason string) {
	b.t.Helper()
	b.press(button, enter)
	b.press("dialog [name=reason]", reason+enter)
	b.is("!" + element("dialog") + ".open")
}

func (b *browser) fitsAPhone(name string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(390, 800))
	if over := b.text(`document.documentElement.scrollWidth - innerWidth`); over != "0" && !strings.HasPrefix(over, "-") {
		b.t.Errorf("%s is %s pixels too wide for a phone", name, over)
	}
	b.photograph(name + "-phone")
	b.do(chromedp.EmulateViewport(1280, 800))
}

func (b *browser) photograph(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	time.Sleep(time.Second) // for what moves
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}
