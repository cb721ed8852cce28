module github.com/httptask/httptask/contrib

go 1.26.0

require github.com/httptask/httptask v0.0.0-00010101000000-000000000000

replace github.com/httptask/httptask => ../
