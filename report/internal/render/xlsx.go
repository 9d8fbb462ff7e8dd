package render

import (
	"io"
	"strconv"

	"github.com/xuri/excelize/v2"
)

// XLSX writes a workbook: a summary sheet, then a sheet for each table.
func XLSX(w io.Writer, doc *Document, _ Options) error {
	file := excelize.NewFile()
	defer file.Close()
	var lines []string
	for _, warning := range doc.Warnings {
		lines = append(lines, inert(warning.Message))
	}
	lines = append(lines, inert(doc.Headline))
	if err := file.SetSheetCol("Sheet1", "A1", &lines); err != nil {
		return err
	}
	for n, table := range doc.tables() {
		sheet := "Table " + strconv.Itoa(n+1)
		if _, err := file.NewSheet(sheet); err != nil {
			return err
		}
		for i, column := range table.view(table.Rows, true) {
			cells := []string{column.heading()}
			for _, row := range table.Rows {
				cells = append(cells, column.text(row))
			}
			top, _ := excelize.CoordinatesToCellName(i+1, 1)
			if err := file.SetSheetCol(sheet, top, &cells); err != nil {
				return err
			}
		}
	}
	return file.Write(w)
}
