# The simulated retailer; estate.py describes the fields. Times are UTC, and weeks start on Monday.
# In a plot, run 0 is the last one that was due at least an hour before the demo was created. Run 1 may have
# ended too by then, so a story that must be open in a new demo lasts until run 1 at least.

- base_name: customers
  product: Customer 360
  owner: CRM Data Team
  factory: adf-retail-core
  workspace_id: &core "4180000000000101"
  trigger_type: ScheduleTrigger
  schedule: {every_minutes: 1440, at_minute: 30}
  weekly_pattern: [0.8, 1.0, 1.0, 1.0, 1.05, 1.15, 1.25]
  source_type: AzureSqlSource
  tables: {customers: 46000, consents: 12000}
  steps: [data_flow, notebook, job]
  datasets:
    - {name: bronze_customers, kind: streaming, table: customers}
    - {name: bronze_consents, kind: streaming, table: consents}
    - name: silver_customers
      kind: streaming
      inputs: [bronze_customers]
      rules:
        - {rule_id: DQ-101, name: customer_id_present, action: Fail, severity: Critical,
           column: customer_id, predicate: customer_id IS NOT NULL}
        - {rule_id: DQ-102, name: email_is_valid, action: Warn, severity: High, threshold: 3%, rate: 0.008,
           column: email, predicate: "email LIKE '%_@_%._%'"}
        - &country {rule_id: DQ-001, name: country_is_known, action: Drop, threshold: 0.5%, rate: 0.0008,
           column: country_code, predicate: "country_code IN ('AT', 'CH', 'DE', 'FR', 'NL')"}
        - {name: birth_date_in_past, action: Warn, rate: 0.0004, share_of_runs: 0.15,
           column: birth_date, predicate: birth_date < current_date()}
    - name: silver_consents
      kind: streaming
      inputs: [bronze_consents]
      rules:
        - {rule_id: DQ-103, name: consent_has_purpose, action: Drop, severity: High, threshold: 0.5%, rate: 0.0005,
           column: purpose, predicate: purpose IS NOT NULL}
    - {name: silver_customer_history, kind: cdc, inputs: [silver_customers]}
    - name: gold_customer_profile
      kind: materialized
      inputs: [silver_customer_history, silver_consents]
      row_ratio: 0.9
      rules:
        - {rule_id: DQ-104, name: segment_assigned, action: Warn, severity: Low, threshold: 5%, rate: 0.02,
           column: segment, predicate: segment IS NOT NULL}
  plots:
    - first_run: -5
      every_runs: 28
      runs:
        - rates: {email_is_valid: 0.011}
        - rates: {email_is_valid: 0.015}
        - rates: {email_is_valid: 0.020}
        - rates: {email_is_valid: 0.026}
        - rates: {email_is_valid: 0.034}
        - rates: {email_is_valid: 0.043}
        - rates: {email_is_valid: 0.053}
        - rates: {email_is_valid: 0.064}
    - &new_country {first_run: -12, every_runs: 56, runs: [{rates: {country_is_known: 0.018}}]}

- base_name: sales
  product: Sales
  owner: Sales Data Team
  factory: adf-retail-core
  workspace_id: *core
  trigger_type: ScheduleTrigger
  schedule: {every_minutes: 1440, at_minute: 165}
  weekly_pattern: [0.65, 0.95, 0.95, 1.0, 1.05, 1.2, 1.4]
  source_type: SqlServerSource
  tables: {orders: 180000, order_lines: 520000, returns: 9000}
  steps: [job]
  datasets:
    - {name: bronze_orders, kind: streaming, table: orders}
    - {name: bronze_order_lines, kind: streaming, table: order_lines}
    - {name: bronze_returns, kind: streaming, table: returns}
    - name: silver_orders
      kind: streaming
      inputs: [bronze_orders]
      rules:
        - {rule_id: DQ-201, name: order_id_present, action: Fail, severity: Critical,
           column: order_id, predicate: order_id IS NOT NULL}
        - {rule_id: DQ-202, name: customer_is_linked, action: Warn, threshold: 2%, first_threshold: 4%, rate: 0.012,
           column: customer_id, predicate: customer_id IS NOT NULL}
        - *country
    - name: silver_order_lines
      kind: streaming
      inputs: [bronze_order_lines]
      rules:
        - {rule_id: DQ-203, name: quantity_is_positive, action: Drop, threshold: 0.4%, rate: 0.0012,
           column: quantity, predicate: quantity > 0}
        - &sku {rule_id: DQ-002, name: sku_is_well_formed, action: Drop, threshold: 0.4%, rate: 0.0006,
           column: sku, predicate: "sku RLIKE '^[0-9]{8}$'"}
        - {name: discount_below_price, action: Warn, rate: 0.0002, share_of_runs: 0.15,
           column: discount, predicate: discount <= unit_price}
    - name: gold_daily_sales
      kind: materialized
      inputs: [silver_order_lines, silver_orders, bronze_returns]
      row_ratio: 0.04
      rules:
        - {rule_id: DQ-204, name: revenue_not_negative, action: Warn, severity: High, threshold: 0.1%,
           column: revenue, predicate: revenue >= 0}
    - {name: gold_customer_value, kind: materialized, inputs: [silver_orders, customers.gold_customer_profile],
       row_ratio: 0.7}
  plots:
    - {first_run: 0, every_runs: 45, runs: [{volume: 0.33}, {volume: 0.33}]}
    - {first_run: -3, every_runs: 23, runs: [{failing_copy: orders}]}
    - {first_run: -8, every_runs: 37, runs: [{slowdown: 3.5}]}
    - *new_country

- base_name: finance
  product: Finance
  owner: Finance Data Team
  factory: adf-retail-core
  workspace_id: *core
  trigger_type: ScheduleTrigger
  schedule: {every_minutes: 1440, at_minute: 300, weekdays_only: true}
  weekly_pattern: [1.5, 1.0, 0.95, 0.95, 1.1, 1.0, 1.0]
  source_type: SapTableSource
  tables: {invoices: 28000, payments: 24000}
  steps: [nested_job]
  datasets:
    - {name: bronze_invoices, kind: streaming, table: invoices}
    - {name: bronze_payments, kind: streaming, table: payments}
    - name: silver_invoices
      kind: streaming
      inputs: [bronze_invoices]
      rules:
        - {rule_id: DQ-301, name: invoice_has_currency, action: Fail, severity: Critical,
           column: currency, predicate: currency IS NOT NULL}
        - {rule_id: DQ-302, name: cost_center_assigned, action: Warn, threshold: 1%, rate: 0.003,
           column: cost_center, predicate: cost_center IS NOT NULL}
    - name: silver_payments
      kind: streaming
      inputs: [bronze_payments]
      rules:
        - {rule_id: DQ-303, name: amount_is_not_zero, action: Drop, threshold: 0.3%, rate: 0.0004,
           column: amount, predicate: amount <> 0}
    - name: gold_open_items
      kind: materialized
      inputs: [silver_invoices, silver_payments]
      row_ratio: 0.3
      rules:
        - {rule_id: DQ-304, name: due_after_invoice_date, action: Warn, severity: Low, threshold: 0.5%,
           column: due_date, predicate: due_date >= invoice_date}
    - {name: gold_revenue_reconciliation, kind: materialized, inputs: [gold_open_items, sales.gold_daily_sales],
       row_ratio: 0.05}
  plots:
    - first_run: 0
      every_runs: 19
      runs: [{violated_rule: invoice_has_currency}, {violated_rule: invoice_has_currency}]

- base_name: inventory
  product: Inventory
  owner: Supply Chain Data Team
  factory: adf-retail-operations
  workspace_id: &operations "4180000000000202"
  trigger_type: BlobEventsTrigger
  schedule: {every_minutes: 60, at_minute: 5}
  weekly_pattern: [1.1, 1.0, 1.0, 1.05, 1.2, 1.15, 0.6]
  source_type: DelimitedTextSource
  tables: {stock_movements: 32000, deliveries: 2500}
  steps: [job]
  datasets:
    - name: bronze_stock_movements
      kind: streaming
      table: stock_movements
      rules:
        - {rule_id: DQ-401, name: store_id_present, action: Fail, severity: High,
           column: store_id, predicate: store_id IS NOT NULL}
        - *sku
    - {name: silver_stock, kind: cdc, inputs: [bronze_stock_movements]}
    - name: gold_availability
      kind: materialized
      inputs: [silver_stock]
      row_ratio: 0.5
      rules:
        - {rule_id: DQ-402, name: stock_not_negative, action: Warn, threshold: 1%, rate: 0.002, share_of_runs: 0.05,
           column: on_hand, predicate: on_hand >= 0}
  plots:
    - first_run: -1
      every_runs: 391
      runs: [{delay_minutes: 185}, {delay_minutes: 137}, {delay_minutes: 89}, {delay_minutes: 41}]

- base_name: web
  product: Web Shop
  owner: Digital Analytics Team
  factory: adf-retail-operations
  workspace_id: *operations
  trigger_type: ScheduleTrigger
  schedule: {every_minutes: 15, at_minute: 0}
  share_of_history: 0.25
  weekly_pattern: [1.05, 1.0, 0.95, 0.95, 0.9, 1.0, 1.3]
  source_type: JsonSource
  tables: {clicks: 60000}
  steps: [job]
  datasets:
    - {name: bronze_clicks, kind: streaming, table: clicks}
    - name: silver_page_views
      kind: streaming
      inputs: [bronze_clicks]
      row_ratio: 0.6
      rules:
        - {rule_id: DQ-501, name: session_id_present, action: Drop, severity: Low, threshold: 0.5%, rate: 0.0015,
           column: session_id, predicate: session_id IS NOT NULL}
        - {rule_id: DQ-502, name: event_time_not_in_future, action: Warn, severity: Low, threshold: 1%, rate: 0.001,
           share_of_runs: 0.03, column: event_time, predicate: event_time <= current_timestamp()}
        - {name: url_is_https, action: Warn, column: url, predicate: "url LIKE 'https://%'"}

- &erp
  base_name: erp
  product: ERP
  owner: Data Platform Team
  factory: adf-retail-core
  trigger_type: ScheduleTrigger
  schedule: {every_minutes: 1440, at_minute: 90}
  weekly_pattern: [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
  source_type: OracleSource
  is_generic: true
  tables: {
    gl_postings: 2400000, material_movements: 1100000, price_history: 640000, stock_levels: 410000,
    purchase_order_lines: 260000, goods_receipts: 150000, article_texts: 120000, barcodes: 96000, articles: 84000,
    assortments: 71000, shipment_lines: 66000, purchase_orders: 52000, time_bookings: 47000, cost_postings: 39000,
    vendor_invoices: 31000, batches: 27000, shipments: 22000, transfer_orders: 18000, bank_statements: 14000,
    storage_bins: 12000, employees: 9400, fixed_assets: 8100, shift_plans: 7300, supplier_prices: 6200,
    stock_counts: 5400, supplier_contacts: 4700, contracts: 3900, suppliers: 3100, quality_inspections: 2600,
    promotions: 2100, gl_accounts: 1800, article_groups: 1400, budgets: 1200, brands: 950, cost_centers: 780,
    delivery_routes: 610, exchange_rates: 480, stores: 420, vehicles: 340, profit_centers: 260, countries: 240,
    departments: 150, tax_codes: 110, units_of_measure: 85, carriers: 60, payment_terms: 45, warehouses: 28,
    sales_regions: 16, company_codes: 9, sales_channels: 4}
  plots:
    - first_run: -3
      every_runs: 47
      runs:
        - {missing_table: exchange_rates}
        - {missing_table: exchange_rates}
        - {missing_table: exchange_rates, empty_table: supplier_prices}
        - {missing_table: exchange_rates, empty_table: supplier_prices}
        - {missing_table: exchange_rates, empty_table: supplier_prices}

- <<: *erp
  environment: dev
  factory: adf-retail-dev
  schedule: {every_minutes: 1440, at_minute: 1140}
  tables: {articles: 2000, purchase_orders: 1500, suppliers: 300, stores: 40}
  plots:
    - {first_run: 0, every_runs: 17, runs: [{broken_copy: suppliers}, {broken_copy: suppliers}]}
